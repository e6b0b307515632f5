import type { Overridden } from "@/api/schema";
import { Value } from "@/ui/Value";
import { t } from "./strings";

interface Props {
  overridden: Overridden;
  /** Given where an override for some instances has taken the value's place, and no scope. */
  selector?: string;
}

/** Says whose value is overridden, and what it is if the user may know. */
export function Overrides({ overridden: { scope, key, value }, selector }: Props) {
  if (selector || !scope) {
    return (
      value !== undefined && (
        <div className="wrap">
          {t("inPlaceOf")}
          <Value value={value} />
        </div>
      )
    );
  }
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
