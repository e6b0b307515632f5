import type { NacosRoute } from "@/api/schema";
import { t } from "./strings";

/** A route's addresses as the server writes them: NAMESPACE, or NAMESPACE/GROUP/DATAID with * for what is open. */
export const spellMatch = ({ namespace, group, dataId }: NacosRoute) =>
  group ? `${namespace ?? "*"}/${group}/${dataId ?? "*"}` : (namespace ?? "");

export const spellTarget = ({ env, app = "" }: NacosRoute) => (env ? t("toEnv", { env }) : t("toApp", { app }));
