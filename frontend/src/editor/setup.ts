import "./editor.css";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { json as jsonWithComments } from "@codemirror/legacy-modes/mode/javascript";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { xml } from "@codemirror/legacy-modes/mode/xml";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { t } from "./strings";

const keysAndValues = StreamLanguage.define(properties);

const languages: Record<string, Extension> = {
  properties: keysAndValues,
  env: keysAndValues,
  ini: keysAndValues,
  "mysql-ini": keysAndValues,
  "php-ini": keysAndValues,
  "python-ini": keysAndValues,
  "raw-ini": keysAndValues,
  yaml: yaml(),
  json: json(),
  jsonc: StreamLanguage.define(jsonWithComments),
  toml: StreamLanguage.define(toml),
  xml: StreamLanguage.define(xml),
};

/** CodeMirror's own words. */
const phrases = () => ({
  Find: t("find"),
  Replace: t("replace"),
  next: t("next"),
  previous: t("previous"),
  all: t("all"),
  "match case": t("matchCase"),
  regexp: t("regexp"),
  "by word": t("byWord"),
  replace: t("replace"),
  "replace all": t("replaceAll"),
  close: t("close"),
  "$ unchanged lines": t("unchangedLines"),
});

/** What the editor and the diff views share. Nothing here changes text unasked. */
export function baseExtensions(format: string | undefined, label: string, dark: boolean): Extension {
  return [
    lineNumbers(),
    highlightSpecialChars(),
    EditorView.lineWrapping,
    EditorView.darkTheme.of(dark),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorState.phrases.of(phrases()),
    syntaxHighlighting(classHighlighter),
    languages[format ?? ""] ?? [],
  ];
}
