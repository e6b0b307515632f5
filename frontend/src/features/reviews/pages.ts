import { IconGitPullRequest, IconShieldCheck } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "reviews",
    load: () => import("./RequestsPage"),
    link: { name: "reviews", icon: IconGitPullRequest, order: 35 },
  },
  { path: "reviews/:id", load: () => import("./RequestPage") },
  {
    path: "protection",
    load: () => import("./ProtectionPage"),
    link: { name: "protection", icon: IconShieldCheck, order: 55, manage: "viewer" },
  },
];
