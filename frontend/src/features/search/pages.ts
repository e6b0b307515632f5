import { IconSearch } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  {
    path: "search",
    load: () => import("./SearchPage"),
    link: { label: () => t("title"), icon: IconSearch, order: 40 },
  },
];
