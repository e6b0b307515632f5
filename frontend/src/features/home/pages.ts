import { IconHome } from "@tabler/icons-react";
import type { Page } from "@/frame/pages";
import HomePage from "./HomePage";

// Most visits start here, so it comes with the frame.
export const pages: Page[] = [
  { path: "", load: async () => ({ default: HomePage }), link: { name: "home", icon: IconHome, order: 10 } },
];
