import { IconHome } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  { path: "", load: () => import("./HomePage"), link: { label: () => t("title"), icon: IconHome, order: 10 } },
];
