import { Autocomplete, FileInput, Input } from "@mantine/core";
import type { Change, EntryDetail } from "@/api/schema";
import { CodeEditor } from "@/editor";
import { ValueField } from "@/features/entries/ValueField";
import { readBase64 } from "@/lib/bytes";
import { t } from "./strings";

/** What the user has entered for an override. Which parts count depends on the entry. */
export interface Content {
  key: string;
  value: string;
  upload?: File;
}

const keysSuggested = 20;

const valueOfKey = ({ keys }: EntryDetail, name: string) => {
  const key = keys?.find((known) => known.key === name);
  return key?.written ?? key?.value;
};

/** A file without keys whose text is binary or secret can only be replaced by another. */
const takesUpload = ({ kind, structured, text }: EntryDetail) => kind === "file" && !structured && text === undefined;

/** The content starts as what the entry has. */
export const contentOf = (entry: EntryDetail, key = ""): Content => ({
  key,
  value: (entry.structured ? valueOfKey(entry, key) : entry.text) ?? "",
});

export const isComplete = (entry: EntryDetail, { upload }: Content) => !takesUpload(entry) || Boolean(upload);

export async function changeFor(
  entry: EntryDetail,
  selector: string,
  { key, value, upload }: Content,
): Promise<Change> {
  const target = { kind: entry.kind, name: entry.name, for: selector };
  if (entry.structured) return { ...target, edits: [{ key: key.trim(), value }] };
  return upload ? { ...target, content: await readBase64(upload) } : { ...target, text: value };
}

interface Props {
  entry: EntryDetail;
  content: Content;
  /** The key has been chosen already. */
  fixedKey?: boolean;
  onChange: (content: Content) => void;
}

/** Takes a key and its value, an item's value, or all of a file that has no keys. */
export function ContentFields({ entry, content, fixedKey, onChange }: Props) {
  const { kind, name, structured, secret, format, keys = [] } = entry;
  const setValue = (value: string) => onChange({ ...content, value });

  function setKey(key: string) {
    const untouched = content.value === contentOf(entry, content.key).value;
    onChange(untouched ? contentOf(entry, key) : { ...content, key });
  }

  if (takesUpload(entry)) {
    return (
      <FileInput
        label={t("upload")}
        description={t("wholeHint")}
        required
        value={content.upload ?? null}
        onChange={(upload) => onChange({ ...content, upload: upload ?? undefined })}
      />
    );
  }
  if (kind === "file" && !structured) {
    return (
      <Input.Wrapper label={t("text")} labelElement="div" description={t("wholeHint")}>
        <CodeEditor label={name} text={content.value} format={format} onChange={setValue} short />
      </Input.Wrapper>
    );
  }
  return (
    <>
      {structured && !fixedKey && (
        <Autocomplete
          label={t("key")}
          required
          data={[...new Set(keys.map(({ key }) => key))]}
          limit={keysSuggested}
          value={content.key}
          onChange={setKey}
        />
      )}
      <ValueField label={t("value")} secret={secret} required={secret} value={content.value} onChange={setValue} />
    </>
  );
}
