import type { Page } from "@/frame/pages";

export const pages: Page[] = [{ path: "schemas/:app", load: () => import("./SchemasPage") }];
