import { Text } from "@mantine/core";
import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { type Declared, FileFields, SecretField } from "./FileFields";
import { t } from "./strings";

interface Props {
  entry: Entry;
  onSaved: () => void;
  onClose: () => void;
}

export function EntrySettingsDialog({ entry, onSaved, onClose }: Props) {
  const scope = useScope();
  const { kind, name, format, charset } = entry;
  const [declared, setDeclared] = useState<Declared>({ format, charset });
  return (
    <ActionDialog
      title={name}
      verb={t("addToDraft")}
      action={() => saveDraft(scope.name, { changes: [{ kind, name, ...declared }] }).then(onSaved)}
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
