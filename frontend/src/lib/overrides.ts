// An override for some instances is an entry whose name ends in its selector: app.yaml@{zone=east}.
// What a file becomes under several overrides is named with each of them.
import type { Ref } from "./urls";

/** Whether text is written as a selector, be it a sound one or not. */
export const looksLikeSelector = (text: string) => /^(id|addr):|=/.test(text);

/** Takes a name apart as the server does. */
export function splitName(name: string): { base: string; selectors: string[] } {
  const at = name.lastIndexOf("@{");
  const selector = name.slice(at + 2, -1);
  if (at <= 0 || !name.endsWith("}") || selector.includes("}") || !looksLikeSelector(selector)) {
    return { base: name, selectors: [] };
  }
  const { base, selectors } = splitName(name.slice(0, at));
  return { base, selectors: [...selectors, selector] };
}

export const hasSelector = ({ name }: { name: string }) => splitName(name).selectors.length > 0;

/** The entry that an override is of, or else the entry itself. */
export const baseOf = ({ kind, name }: Ref): Ref => ({ kind, name: splitName(name).base });

/** The query for what instances get under the selectors in a name. */
export function viewOf({ kind, name }: Ref) {
  const { base, selectors } = splitName(name);
  return { kind, name: base, for: selectors.join(",") || undefined };
}
