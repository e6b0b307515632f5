import { IconBox, IconSettings } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [
  { path: "scopes", load: () => import("./ScopesPage"), link: { name: "scopes", icon: IconBox, order: 20 } },
  { path: "scopes/new", load: () => import("./NewScopePage") },
  { path: "import", load: () => import("./ImportTreePage") },
];

export const scopePages: Page[] = [
  {
    path: "settings",
    load: () => import("./SettingsPage"),
    link: { name: "settings", icon: IconSettings, order: 90 },
  },
  { path: "extend", load: () => import("./ExtendPage"), under: "settings" },
  { path: "import", load: () => import("./ImportPage"), under: "settings" },
];
