// CodeMirror holds lines without their ends. This keeps each line's own end beside them, so that a file
// with CRLF, or with mixed ends, comes out as it went in.
import { invertedEffects } from "@codemirror/commands";
import { type EditorState, type Extension, StateEffect, StateField, type Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { lineEndsIn } from "@/lib/lines";

const restore = StateEffect.define<readonly string[]>();

/** Line breaks that replace others take their ends in turn. Any further ones end as the line that they split. */
function afterChanges(ends: readonly string[], transaction: Transaction) {
  const before = transaction.startState.doc;
  const parts: (readonly string[])[] = [];
  let kept = 0;
  transaction.changes.iterChanges((from, to, _newFrom, _newTo, inserted) => {
    const first = before.lineAt(from).number - 1;
    const last = before.lineAt(to).number - 1;
    if (first === last && inserted.lines === 1) return;
    const added = Array.from(
      { length: inserted.lines - 1 },
      (_, offset) => ends[Math.min(first + offset, last)] ?? ends.at(-1) ?? "\n",
    );
    parts.push(ends.slice(kept, first), added);
    kept = last;
  });
  return parts.length ? [...parts, ends.slice(kept)].flat() : ends;
}

const lineEnds = StateField.define<readonly string[]>({
  create: () => [],
  // An undo of several joined edits carries their effects with the oldest last.
  update: (ends, transaction) =>
    transaction.effects.findLast((effect) => effect.is(restore))?.value ?? afterChanges(ends, transaction),
});

const undoable = invertedEffects.of(({ startState, state }) =>
  startState.field(lineEnds) === state.field(lineEnds) ? [] : [restore.of(startState.field(lineEnds))],
);

export const keepLineEnds = (text: string): Extension => [lineEnds.init(() => lineEndsIn(text)), undoable];

/** Has pasted lines keep their own ends, where they would take those of the text around them. */
export const pasteExactly = EditorView.domEventHandlers({
  paste(event, view) {
    const { state } = view;
    const pasted = event.clipboardData?.getData("text/plain");
    if (!pasted || state.readOnly) return false;
    const { from, to } = state.selection.main;
    const [first, last] = [state.doc.lineAt(from).number - 1, state.doc.lineAt(to).number - 1];
    const ends = state.field(lineEnds);
    view.dispatch(state.replaceSelection(pasted), {
      effects: restore.of([...ends.slice(0, first), ...lineEndsIn(pasted), ...ends.slice(last)]),
      userEvent: "input.paste",
      scrollIntoView: true,
    });
    return true;
  },
});

/** The document with each line's own end. The state needs keepLineEnds. */
export function exactText(state: EditorState) {
  const ends = state.field(lineEnds);
  return Array.from(state.doc.iterLines(), (line, index) => line + (ends[index] ?? "")).join("");
}
