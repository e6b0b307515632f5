import { IconEye, IconKey, IconPlugConnected } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  { path: "tokens", load: () => import("./TokensPage"), link: { label: () => t("tokens"), icon: IconKey, order: 60 } },
  {
    path: "reveals",
    load: () => import("./RevealsPage"),
    link: { label: () => t("reveals"), icon: IconEye, order: 70 },
  },
];

export const scopePages: Page[] = [
  {
    path: "connect",
    load: () => import("./ConnectPage"),
    link: { label: () => t("connect"), icon: IconPlugConnected, order: 50 },
  },
];
