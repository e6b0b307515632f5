import { IconClock, IconHistory } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  {
    path: "changes",
    load: () => import("./RecentPage"),
    link: { label: () => t("recent"), icon: IconClock, order: 30 },
  },
];

export const scopePages: Page[] = [
  {
    path: "history",
    load: () => import("./HistoryPage"),
    link: { label: () => t("title"), icon: IconHistory, order: 30 },
  },
  { path: "diff", load: () => import("./DiffPage"), under: "history" },
  { path: "rollback", load: () => import("./RollbackPage"), under: "history" },
  { path: "changes", load: () => import("./EntryChangesPage"), under: "history" },
];
