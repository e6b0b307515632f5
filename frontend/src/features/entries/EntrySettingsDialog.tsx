import { Text } from "@mantine/core";
import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { spellName } from "@/ui/EntryName";
import { type Declared, FileFields, SecretField } from "./FileFields";
import { t } from "./strings";
import { useBase } from "./useBase";

interface Props {
  entry: Entry;
  onSaved: () => void;
  onClose: () => void;
}

export function EntrySettingsDialog({ entry, onSaved, onClose }: Props) {
  const scope = useScope();
  const { kind, name } = entry;
  const base = useBase(entry);
  const [{ format, charset }] = useState(entry);
  const [declared, setDeclared] = useState<Declared>({ format, charset });
  // What the user has left alone is not sent, so that it undoes no one else's change.
  const change = {
    kind,
    name,
    secret: declared.secret,
    format: declared.format === format ? undefined : declared.format,
    charset: declared.charset === charset ? undefined : declared.charset,
  };
  return (
    <ActionDialog
      title={spellName(name)}
      verb={t("addToDraft")}
      action={() => saveDraft(scope.name, { changes: [change], base }).then(onSaved)}
      onClose={onClose}
    >
      {kind === "file" && (
        <>
          <FileFields value={declared} onChange={setDeclared} />
          <Text size="sm" c="dimmed">
            {t("charsetHint")}
          </Text>
        </>
      )}
      {entry.secret ? t("staysSecret") : <SecretField value={declared} onChange={setDeclared} />}
    </ActionDialog>
  );
}
