import { IconTopologyStar3 } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "services",
    load: () => import("./ServicesPage"),
    link: { name: "services", icon: IconTopologyStar3, order: 45 },
  },
];
