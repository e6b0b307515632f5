import { ActionIcon, Textarea } from "@mantine/core";
import { IconEye, IconEyeOff } from "@tabler/icons-react";
import { type ClipboardEvent, type KeyboardEvent, useState } from "react";
import { flushSync } from "react-dom";
import { describeLineEnds, lineEndsIn } from "@/lib/lines";
import { afterEdit, asShown, splice } from "./exactValue";
import { t } from "./strings";

interface Props {
  label: string;
  hint?: string;
  value: string;
  onChange: (value: string) => void;
  secret?: boolean;
  required?: boolean;
}

/** What cannot be seen of a value: all of it behind a mask, and otherwise its line ends and white space. */
function describe(value: string, secret: boolean) {
  const endsLine = /[\r\n]$/.test(value);
  const lines = lineEndsIn(value).length + (endsLine ? 0 : 1);
  const facts = [
    (secret || lines > 1) && t("lineCount", { count: lines }),
    secret && t("characterCount", { count: [...value].length }),
    value.includes("\r") && describeLineEnds(value),
    /^\s/.test(value) && t("startsBlank"),
    /\s$/.test(value) && t(endsLine ? "endsWithBreak" : "endsBlank"),
  ];
  return value ? facts.filter(Boolean).join(" · ") : "";
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** Takes a value exactly as it is typed or pasted, whatever its lines and white space. */
export function ValueField({ label, hint, value, onChange, secret = false, required }: Props) {
  const [unmasked, setUnmasked] = useState(false);
  const [entered, setEntered] = useState(false);
  const Eye = unmasked ? IconEyeOff : IconEye;

  function paste(event: ClipboardEvent<HTMLTextAreaElement>) {
    const pasted = event.clipboardData.getData("text/plain");
    if (!(pasted + value).includes("\r")) return; // the browser's own paste is exact then, and can be undone
    event.preventDefault();
    const field = event.currentTarget;
    const { selectionStart, selectionEnd } = field;
    flushSync(() => onChange(splice(value, selectionStart, selectionEnd, pasted)));
    const cursor = selectionStart + asShown(pasted).length;
    field.setSelectionRange(cursor, cursor);
    field.dispatchEvent(new Event("input", { bubbles: true })); // so that a dialog knows that it holds text
  }

  return (
    <Textarea
      label={label}
      description={[describe(value, secret), hint, t("newLineHint")].filter(Boolean).join("\n")}
      inputWrapperOrder={["label", "input", "description"]}
      required={required}
      autosize
      maxRows={12}
      data-autofocus
      // A spelling checker may send the text elsewhere.
      spellCheck={false}
      autoComplete="off"
      autoCorrect="off"
      autoCapitalize="off"
      classNames={{ input: secret && !unmasked ? "mono masked" : "mono", description: "wrap" }}
      rightSectionPointerEvents="all"
      rightSection={
        secret && (
          <ActionIcon
            variant="subtle"
            c="dimmed"
            aria-label={t(unmasked ? "hideTyped" : "showTyped")}
            onClick={() => setUnmasked(!unmasked)}
          >
            <Eye size={16} />
          </ActionIcon>
        )
      }
      value={asShown(value)}
      onChange={({ target }) => onChange(afterEdit(value, target.value, target.selectionEnd))}
      onFocus={({ target }) => {
        if (!entered) target.select();
        setEntered(true);
      }}
      onPaste={paste}
      onKeyDown={submitOnEnter}
    />
  );
}
