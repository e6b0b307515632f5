import { PasswordInput, TextInput } from "@mantine/core";
import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { type Declared, FileFields, SecretField } from "./FileFields";
import { t } from "./strings";
import { useWaiver } from "./useWaiver";

interface Props {
  kind: Ref["kind"];
  entries: Entry[];
  onAdded: (entry: Ref) => void;
  onClose: () => void;
}

export function AddEntryDialog({ kind, entries, onAdded, onClose }: Props) {
  const scope = useScope();
  const [typedName, setName] = useState("");
  const [text, setText] = useState("");
  const [declared, setDeclared] = useState<Declared>({});
  const waiver = useWaiver();
  const name = typedName.trim();
  const taken = entries.some((entry) => entry.own && entry.kind === kind && entry.name === name);
  const ValueInput = declared.secret ? PasswordInput : TextInput;

  async function add() {
    await waiver.send([{ kind, name, text, ...declared }], (changes) => saveDraft(scope.name, { changes }));
    onAdded({ kind, name });
  }

  return (
    <ActionDialog
      title={t(kind === "file" ? "newFile" : "newItem")}
      verb={t("addToDraft")}
      disabled={taken}
      action={add}
      onClose={onClose}
    >
      <TextInput
        label={t(kind === "file" ? "fileName" : "key")}
        placeholder={kind === "file" ? "conf/app.yaml" : "db.password"}
        required
        data-autofocus
        error={taken && t("nameTaken")}
        value={typedName}
        onChange={(event) => setName(event.target.value)}
      />
      {kind === "file" ? (
        <FileFields value={declared} onChange={setDeclared} />
      ) : (
        <ValueInput
          label={t("value")}
          autoComplete="off"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      )}
      <SecretField value={declared} onChange={setDeclared} />
      {waiver.checkbox}
    </ActionDialog>
  );
}
