import { IconListCheck } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const scopePages: Page[] = [
  {
    path: "rollcall",
    load: () => import("./RollCallPage"),
    link: { label: () => t("title"), icon: IconListCheck, order: 20 },
  },
];
