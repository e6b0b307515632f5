import { IconStairsUp } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "plans",
    load: () => import("./PlansPage"),
    link: { name: "plans", icon: IconStairsUp, order: 50, manage: "viewer" },
  },
];

export const scopePages: Page[] = [{ path: "schedules/:id", load: () => import("./SchedulePage"), under: "history" }];
