import type { Page } from "@/frame/pages";

export const scopePages: Page[] = [{ path: "publish", load: () => import("./DraftPage"), under: "" }];
