import { IconActivityHeartbeat } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "status",
    load: () => import("./StatusPage"),
    link: { name: "status", icon: IconActivityHeartbeat, order: 80, manage: "admin" },
  },
];
