import { IconUsers } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "people",
    load: () => import("./GrantsPage"),
    link: { name: "people", icon: IconUsers, order: 60, manage: "owner" },
  },
  { path: "people/users", load: () => import("./UsersPage") },
  { path: "people/groups", load: () => import("./GroupsPage") },
  { path: "account", load: () => import("./AccountPage") },
];
