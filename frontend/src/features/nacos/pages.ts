import { IconArrowRampRight } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "nacos-routes",
    load: () => import("./RoutesPage"),
    link: { name: "nacos", icon: IconArrowRampRight, order: 67, manage: "viewer" },
  },
];
