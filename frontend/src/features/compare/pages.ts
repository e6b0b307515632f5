import { IconArrowsDiff } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const pages: Page[] = [{ path: "apps/:app/:version", load: () => import("./EnvsPage") }];

export const scopePages: Page[] = [
  {
    path: "compare",
    load: () => import("./ComparePage"),
    link: { name: "compare", icon: IconArrowsDiff, order: 40 },
  },
];
