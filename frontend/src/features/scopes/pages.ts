import { IconBox, IconSettings } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import { t } from "./strings";

export const pages: Page[] = [
  { path: "scopes", load: () => import("./ScopesPage"), link: { label: () => t("title"), icon: IconBox, order: 20 } },
  { path: "scopes/new", load: () => import("./NewScopePage") },
  { path: "import", load: () => import("./ImportTreePage") },
];

export const scopePages: Page[] = [
  {
    path: "settings",
    load: () => import("./SettingsPage"),
    link: { label: () => t("settings"), icon: IconSettings, order: 90 },
  },
  { path: "extend", load: () => import("./ExtendPage"), under: "settings" },
  { path: "import", load: () => import("./ImportPage"), under: "settings" },
];
