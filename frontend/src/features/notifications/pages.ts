import { IconBell } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "notifications",
    load: () => import("./NotificationsPage"),
    link: { name: "notifications", icon: IconBell, order: 75, manage: "admin" },
  },
];
