import { IconEye, IconKey, IconPlugConnected } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  { path: "tokens", load: () => import("./TokensPage"), link: { name: "tokens", icon: IconKey, order: 60 } },
  {
    path: "reveals",
    load: () => import("./RevealsPage"),
    link: { name: "reveals", icon: IconEye, order: 70 },
  },
];

export const scopePages: Page[] = [
  {
    path: "connect",
    load: () => import("./ConnectPage"),
    link: { name: "connect", icon: IconPlugConnected, order: 50 },
  },
];
