import { IconFiles } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const scopePages: Page[] = [
  { path: "", load: () => import("./EntriesPage"), link: { name: "entries", icon: IconFiles, order: 10 } },
  { path: "secret", load: () => import("./SecretPage"), under: "" },
];
