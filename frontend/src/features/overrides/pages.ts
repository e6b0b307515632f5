import { IconTarget } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const scopePages: Page[] = [
  {
    path: "overrides",
    load: () => import("./OverridesPage"),
    link: { name: "overrides", icon: IconTarget, order: 25 },
  },
  { path: "override-instance", load: () => import("./InstanceOverridePage"), under: "overrides" },
];
