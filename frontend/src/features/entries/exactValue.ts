// A textarea turns every line end into a line feed. These functions keep the exact value beside what it shows.
import { lineEndsIn } from "@/lib/lines";

export const asShown = (exact: string) => exact.replace(/\r\n?/g, "\n");

/** Where a position in the shown value is in the exact one. */
function exactPosition(exact: string, shown: number) {
  let position = 0;
  for (let passed = 0; passed < shown; passed++) position += exact.startsWith("\r\n", position) ? 2 : 1;
  return position;
}

/** Puts text in the place of a range of the shown value. */
export const splice = (exact: string, from: number, to: number, text: string) =>
  exact.slice(0, exactPosition(exact, from)) + text + exact.slice(exactPosition(exact, to));

/** The exact value after one edit, which has left the cursor at its end. A new line ends as the first one does. */
export function afterEdit(exact: string, next: string, cursor: number) {
  if (!exact.includes("\r")) return next;
  const before = asShown(exact);
  let tail = 0;
  while (tail < Math.min(before.length, next.length - cursor) && before.at(-1 - tail) === next.at(-1 - tail)) tail++;
  let head = 0;
  while (head < Math.min(before.length, next.length) - tail && before[head] === next[head]) head++;
  const typed = next.slice(head, next.length - tail).replaceAll("\n", lineEndsIn(exact)[0] ?? "\n");
  return splice(exact, head, before.length - tail, typed);
}
