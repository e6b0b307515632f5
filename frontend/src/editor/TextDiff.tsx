import { MergeView, unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useComputedColorScheme } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { useEffect, useRef } from "react";
import { baseExtensions } from "./setup";
import { t } from "./strings";

interface Props {
  name: string;
  before: string;
  after: string;
  format?: string;
}

const options = { collapseUnchanged: { margin: 3, minSize: 6 }, diffConfig: { scanLimit: 20_000, timeout: 500 } };

/** Two texts side by side or, on a phone, one above the other line by line. A text against nothing stands alone. */
export default function TextDiff({ name, before, after, format }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const dark = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark";
  const narrow = useMediaQuery("(max-width: 48em)", false, { getInitialValueInEffect: false });
  const labelBefore = t("before", { name });
  const labelAfter = t("after", { name });

  useEffect(() => {
    const parent = element.current ?? undefined;
    const side = (label: string) => [baseExtensions(format, label, dark), EditorState.readOnly.of(true)];
    const a = { doc: before, extensions: side(labelBefore) };
    const b = { doc: after, extensions: side(labelAfter) };
    const inline = () => unifiedMergeView({ original: before, mergeControls: false, ...options });
    function show() {
      if (!before || !after) return new EditorView({ parent, ...(after ? b : a) });
      if (narrow) return new EditorView({ parent, doc: after, extensions: [b.extensions, inline()] });
      return new MergeView({ parent, a, b, ...options });
    }
    const view = show();
    return () => view.destroy();
  }, [labelBefore, labelAfter, before, after, format, dark, narrow]);

  return <div ref={element} className="code" data-tone={!before ? "good" : after ? undefined : "bad"} />;
}
