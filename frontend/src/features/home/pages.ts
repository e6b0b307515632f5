import { IconHome } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  { path: "", load: () => import("./HomePage"), link: { name: "home", icon: IconHome, order: 10 } },
];
