import { Button, Checkbox, Group, TextInput } from "@mantine/core";
import { useState } from "react";
import type { CheckResult, Key, KeyEdit } from "@/api/schema";
import { ActionDialog, askFirst } from "@/ui/ActionDialog";
import { Notice } from "@/ui/Notice";
import { Replaces } from "@/ui/Replaces";
import { Value } from "@/ui/Value";
import { useHold } from "./holding";
import { t } from "./strings";
import { ValueField } from "./ValueField";

export type Met = Pick<CheckResult, "replaced" | "alike">;

interface Props {
  /** With no key, one is added. */
  start: KeyEdit;
  /** The file's keys, own and inherited. */
  keys: Key[];
  /** Asks the server what an edit would meet, which takes in maps, lists and other spellings. */
  tryEdit: (edit: KeyEdit) => Promise<Met>;
  onEdit: (edit: KeyEdit) => Promise<unknown>;
  onClose: () => void;
}

const keysListed = 10;

function KeyValues({ met, keys }: { met: Key[]; keys: Key[] }) {
  return (
    <>
      {met.slice(0, keysListed).map(({ key, value }) => {
        const scope = keys.find((known) => known.key === key)?.writtenIn;
        return (
          <div key={key}>
            <span className="mono">{key} = </span>
            <Value value={value} /> {scope && t("inheritedFrom", { scopes: scope })}
          </div>
        );
      })}
      {met.length > keysListed && "…"}
    </>
  );
}

/** Sets a key, or adds one. It shows what a new key would replace or repeat, and asks first. */
export function KeyDialog({ start, keys, tryEdit, onEdit, onClose }: Props) {
  useHold();
  const adds = !start.key;
  const [key, setKey] = useState(start.key);
  const [value, setValue] = useState(start.value ?? "");
  const [answer, setAnswer] = useState<Met & { key: string }>();
  const edit = { key: adds ? key.trim() : key, value };
  const listed = keys.filter((known) => adds && known.key === edit.key);
  const { replaced = [], alike = [] }: Met = answer?.key === edit.key ? answer : { replaced: listed };

  async function save() {
    if (adds && replaced.length + alike.length === 0) {
      const met = await tryEdit(edit);
      setAnswer({ ...met, key: edit.key });
      if (met.replaced || met.alike) return askFirst;
    }
    return onEdit(edit);
  }

  return (
    <ActionDialog
      title={adds ? t("addKey") : t("editKey", { key })}
      verb={t("addToDraft")}
      action={save}
      onClose={onClose}
    >
      {adds && (
        <TextInput
          label={t("key")}
          description={t("keyHint")}
          required
          data-autofocus
          value={key}
          onChange={(event) => setKey(event.target.value)}
        />
      )}
      <ValueField label={t("value")} hint={t("valueHint")} value={value} onChange={setValue} />
      {replaced.length > 0 && (
        <Replaces title={t("keyExists", { count: replaced.length })} of={replaced}>
          <KeyValues met={replaced} keys={keys} />
        </Replaces>
      )}
      {alike.length > 0 && (
        <Notice tone="warn" title={t("keyAlike")}>
          <KeyValues met={alike} keys={keys} />
          <Group gap="xs">
            {alike.slice(0, keysListed).map((other) => (
              <Button key={other.key} variant="default" size="xs" onClick={() => setKey(other.key)}>
                {t("useSpelling", { key: other.key })}
              </Button>
            ))}
          </Group>
          <Checkbox key={edit.key} required label={t("addSecondSpelling", { key: edit.key })} />
        </Notice>
      )}
    </ActionDialog>
  );
}
