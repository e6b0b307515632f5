import { IconFiles } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const scopePages: Page[] = [
  { path: "", load: () => import("./EntriesPage"), link: { label: () => t("title"), icon: IconFiles, order: 10 } },
];
