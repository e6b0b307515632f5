// Names of entries, as people read them: the selectors of an override stand apart from the name.
import { splitName } from "@/lib/overrides";
import { t } from "./strings";
import { Tag } from "./Tag";

const spellSelectors = (selectors: string[]) => t("forSelectors", { selectors: selectors.join(t("betweenSelectors")) });

/** Says whom an override is for. With no selectors it shows nothing. */
export function ForTag({ selectors = [] }: { selectors?: string[] }) {
  return (
    selectors.length > 0 && (
      <span className="selectors">
        <Tag tone="info">{spellSelectors(selectors)}</Tag>
      </span>
    )
  );
}

/** A name within a sentence. `place` follows the name itself, as a line number does. */
export function spellName(name: string, place = "") {
  const { base, selectors } = splitName(name);
  return selectors.length ? t("nameFor", { name: base + place, whom: spellSelectors(selectors) }) : name + place;
}

/** The name in what the API lists as file:NAME or item:NAME. */
export const nameInRef = (spelled: string) => spellName(spelled.slice(spelled.indexOf(":") + 1));
