import { trimPasted } from "./text";

/**
 * Completes a filter of scopes as it is typed. The server takes "sh*" for every app, version or env that starts so,
 * and "shop/pr*" for such a version or env of shop.
 */
export function patternFrom(typed: string | null) {
  const text = trimPasted(typed ?? "");
  if (!text) return undefined;
  return text.split("/").length > 2 || /[/*]$/.test(text) ? text : `${text}*`;
}

/** A scope's name as a filter looks at it: in full, and as people type it without its version. */
export const spellingsOf = (scope: string) => `${scope}\n${scope.replace(/\/.*\//, "/")}`;
