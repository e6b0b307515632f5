import type { Overridden } from "@/api/schema";
import { Value } from "@/ui/Value";
import { t } from "./strings";

/** Says whose value is overridden, and what it is if the user may know. */
export function Overrides({ overridden: { scope, key, value } }: { overridden: Overridden }) {
  return (
    <div className="wrap">
      {key ? t("overridesAllOf", { scope, key }) : t("overrides", { scope })}
      {value !== undefined && (
        <>
          {t("beforeValue")}
          <Value value={value} />
        </>
      )}
    </div>
  );
}
