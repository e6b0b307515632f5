import { diff } from "@codemirror/merge";

interface Edit {
  from: number;
  to: number;
  text: string;
}

/** The edits that turn base into changed, each widened to whole lines of base. */
function lineEdits(base: string, changed: string): Edit[] {
  const spans: { from: number; to: number; newFrom: number; newTo: number }[] = [];
  for (const { fromA, toA, fromB, toB } of diff(base, changed, { timeout: 2000 })) {
    const from = fromA && base.lastIndexOf("\n", fromA - 1) + 1;
    const endsLine = (text: string, at: number) => at === 0 || text[at - 1] === "\n";
    const to = endsLine(base, toA) && endsLine(changed, toB) ? toA : base.indexOf("\n", toA) + 1 || base.length;
    const previous = spans.at(-1);
    const end = { to, newTo: toB + to - toA };
    if (previous && from < previous.to) Object.assign(previous, end);
    else spans.push({ from, newFrom: fromB - (fromA - from), ...end });
  }
  return spans.map(({ from, to, newFrom, newTo }) => ({ from, to, text: changed.slice(newFrom, newTo) }));
}

const isSame = (a: Edit, b: Edit) => a.from === b.from && a.to === b.to && a.text === b.text;

const firstWords = (text: string) => Array.from(text.matchAll(/^[ \t<]*([\p{L}\p{N}_.-]+)/gmu), (match) => match[1]);

/** The words that open the lines which only this side adds. In a file without keys, they stand for those. */
function addedNames(base: string, edits: Edit[], others: Edit[]) {
  const own = edits.filter((edit) => !others.some((other) => isSame(edit, other)));
  return own.flatMap(({ from, to, text }) => {
    const replaced = new Set(firstWords(base.slice(from, to)));
    return firstWords(text).filter((word) => !replaced.has(word));
  });
}

/**
 * Both sides' changes to a file without keys, which the server does not merge. It is undefined if they touch
 * the same lines in different ways, or if both add what may be one setting.
 */
export function mergeTexts(base: string, mine: string, theirs: string): string | undefined {
  const [myEdits, theirEdits] = [lineEdits(base, mine), lineEdits(base, theirs)];
  const myNames = new Set(addedNames(base, myEdits, theirEdits));
  if (addedNames(base, theirEdits, myEdits).some((name) => myNames.has(name))) return undefined;
  const edits = [...myEdits, ...theirEdits].sort((a, b) => a.from - b.from || a.to - b.to);
  let merged = "";
  let previous: Edit | undefined;
  for (const edit of edits) {
    if (previous && isSame(previous, edit)) continue;
    if (previous && edit.from < previous.to) return undefined;
    merged += base.slice(previous?.to ?? 0, edit.from);
    // The other side has left the last line open, so this one would run into it.
    if (merged && !merged.endsWith("\n")) return undefined;
    merged += edit.text;
    previous = edit;
  }
  return merged + base.slice(previous?.to ?? 0);
}
