import { IconListCheck } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";

export const scopePages: Page[] = [
  {
    path: "rollcall",
    load: () => import("./RollCallPage"),
    link: { name: "rollcall", icon: IconListCheck, order: 20 },
  },
];
