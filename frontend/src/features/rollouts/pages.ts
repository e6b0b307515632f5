import { IconStairsUp } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  {
    path: "plans",
    load: () => import("./PlansPage"),
    link: { label: () => t("plans"), icon: IconStairsUp, order: 50 },
  },
];
