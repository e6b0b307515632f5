import { IconClock, IconHistory } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "changes",
    load: () => import("./RecentPage"),
    link: { name: "changes", icon: IconClock, order: 30 },
  },
];

export const scopePages: Page[] = [
  {
    path: "history",
    load: () => import("./HistoryPage"),
    link: { name: "history", icon: IconHistory, order: 30 },
  },
  { path: "diff", load: () => import("./DiffPage"), under: "history" },
  { path: "rollback", load: () => import("./RollbackPage"), under: "history" },
  { path: "changes", load: () => import("./EntryChangesPage"), under: "history" },
];
