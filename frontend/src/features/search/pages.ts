import { IconSearch } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "search",
    load: () => import("./SearchPage"),
    link: { name: "search", icon: IconSearch, order: 40 },
  },
];
