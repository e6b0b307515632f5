import type { Icon } from "@tabler/icons-react";
import type { ComponentType } from "react";
import { type Role, useMay } from "@/api/rights";
import type en from "./en.json";
import { t } from "./strings";

type PageName<Key = keyof typeof en> = Key extends `page-${infer Name}` ? Name : never;

/** A view with a URL. Each folder of src/features lists its own in a pages.ts, and is found by that file. */
export interface Page {
  path: string;
  load: () => Promise<{ default: ComponentType }>;
  /**
   * Puts the page in the navigation or, for a scope's page, among the scope's tabs. Its label is the frame's
   * string `page-NAME`, so that the first page loads no feature's strings.
   */
  link?: {
    name: PageName;
    icon: Icon;
    order: number;
    /** Lists it among the pages for running Rollcall, to those who have this role on some scope. */
    manage?: Role;
  };
  /** The path of the linked page that is marked as current while this one shows. */
  under?: string;
}

interface Feature {
  pages?: Page[];
  /** Pages below /scopes/:app/:version/:env, which can call useScope. */
  scopePages?: Page[];
}

const features = Object.values(import.meta.glob<Feature>("../features/*/pages.ts", { eager: true }));

export const pages = features.flatMap((feature) => feature.pages ?? []);
export const scopePages = features.flatMap((feature) => feature.scopePages ?? []);

export function useLinks(list: Page[]) {
  const may = useMay();
  return list
    .flatMap(({ path, link }) => (link ? [{ path, label: t(`page-${link.name}`), ...link }] : []))
    .filter(({ manage }) => !manage || may(manage))
    .sort((a, b) => a.order - b.order);
}
