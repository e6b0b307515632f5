import { IconKey, IconPlugConnected } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  {
    path: "tokens",
    load: () => import("./TokensPage"),
    link: { name: "tokens", icon: IconKey, order: 65, manage: "viewer" },
  },
];

export const scopePages: Page[] = [
  {
    path: "connect",
    load: () => import("./ConnectPage"),
    link: { name: "connect", icon: IconPlugConnected, order: 50 },
  },
];
