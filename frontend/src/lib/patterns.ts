/** Completes a filter as it is typed: "sh" stands for the scopes of every app that starts so. */
export function patternFrom(typed: string | null) {
  const parts = typed?.trim().split("/") ?? [""];
  if (parts.join("") === "") return undefined;
  const last = parts.length - 1;
  const open = (part = "", position: number) => (position === last && !part.endsWith("*") ? `${part}*` : part || "*");
  // A whole name is taken as it is, so that prod does not find prod-eu.
  if (parts.length >= 3 && parts[last]) return parts.join("/");
  return [0, 1, 2].map((position) => open(parts[position], position)).join("/");
}
