import { IconFileSearch } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "audit",
    load: () => import("./AuditPage"),
    link: { name: "audit", icon: IconFileSearch, order: 70, manage: "owner" },
  },
];
