/** Completes a scope pattern as it is typed: "sh" stands for every app that starts so, and "shop/" for all of shop. */
export function patternFrom(typed: string | null) {
  const text = typed?.trim();
  if (!text) return undefined;
  if (!text.includes("/")) return `${text}*/*/*`;
  return text.endsWith("/") ? `${text}*/*`.split("/").slice(0, 3).join("/") : text;
}
