import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap } from "@codemirror/view";
import { useComputedColorScheme } from "@mantine/core";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Finding } from "@/api/schema";
import { language } from "@/lib/i18n";
import { say } from "@/lib/phrases";
import { useSignal } from "@/lib/signal";
import { exactText, keepLineEnds, pasteExactly } from "./lineEnds";
import { baseExtensions } from "./setup";

interface Props {
  label: string;
  /** Read when the editor opens. From then on the editor owns the text. */
  text: string;
  format?: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
  findings?: Finding[];
  /** The line to show and put the cursor on. */
  line?: number;
  short?: boolean;
  /** The text is one value, so pasted lines do not take the ends of the others. */
  exactPaste?: boolean;
}

/** Holds what can change under an open editor, which then keeps its text, its cursor and its undo history. */
const appearance = new Compartment();

const lineOf = (doc: Text, number = 1) => doc.line(Math.min(Math.max(1, Math.trunc(number)), doc.lines));

function diagnostic(doc: Text, finding: Finding): Diagnostic {
  const line = lineOf(doc, finding.line);
  const from = Math.min(line.from + (finding.column ?? 1) - 1, Math.max(line.from, line.to - 1));
  return { from, to: line.to, severity: finding.severity, message: say(finding.phrase, finding.message) };
}

export default function CodeEditor({ label, text, format, onChange, findings, line, short, exactPaste }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const dark = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark";
  const readOnly = !onChange;
  const spoken = useSignal(language);
  const currentText = useEffectEvent(() => text);
  const currentAppearance = useEffectEvent(() => baseExtensions(format, label, dark));
  const changed = useEffectEvent((state: EditorState) => {
    onChange?.(exactText(state));
    // CodeMirror makes pastes and deletions itself, so a dialog around it would not hear of them.
    parent.current?.dispatchEvent(new Event("input", { bubbles: true }));
  });

  useEffect(() => {
    const doc = currentText();
    const created = new EditorView({
      parent: parent.current ?? undefined,
      doc,
      extensions: [
        appearance.of(currentAppearance()),
        keepLineEnds(doc),
        exactPaste ? pasteExactly : [],
        history(),
        lintGutter(),
        highlightActiveLineGutter(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        EditorState.readOnly.of(readOnly),
        EditorView.updateListener.of((update) => update.docChanged && changed(update.state)),
      ],
    });
    setView(created);
    return () => created.destroy();
  }, [readOnly, exactPaste]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the extensions hold CodeMirror's words in that language
  useEffect(() => {
    view?.dispatch({ effects: appearance.reconfigure(baseExtensions(format, label, dark)) });
  }, [view, format, label, dark, spoken]);

  useEffect(() => {
    if (!view || !findings) return;
    const marks = findings.map((finding) => diagnostic(view.state.doc, finding));
    view.dispatch(setDiagnostics(view.state, marks));
  }, [view, findings]);

  useEffect(() => {
    if (!view || !line) return;
    const anchor = lineOf(view.state.doc, line).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.focus();
  }, [view, line]);

  return <div ref={parent} className={short ? "code editor short" : "code editor"} />;
}
