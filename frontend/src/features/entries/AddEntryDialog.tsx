import { TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import { draftQuery } from "@/api/queries";
import type { Entry, EntryList } from "@/api/schema";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Field } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { Replaces } from "@/ui/Replaces";
import { Value } from "@/ui/Value";
import { type Declared, FileFields, SecretField } from "./FileFields";
import { t } from "./strings";
import { useWaiver } from "./useWaiver";
import { ValueField } from "./ValueField";

interface Props {
  kind: Ref["kind"];
  list: EntryList;
  onAdded: (entry: Ref) => void;
  onClose: () => void;
}

const bare = (name: string) => name.toLowerCase().replace(/[-_]/g, "");

/** An entry that the scope inherits, or that the draft deletes. */
function ReplacedEntry({ entry }: { entry: Entry }) {
  const { kind, name, inherited, value } = entry;
  const title = inherited ? t("nameInherited", { name, scopes: inherited.join(", ") }) : t("nameDeleted", { name });
  return (
    <Replaces title={title} of={entry}>
      {value !== undefined && <Value value={value} />}
      {kind === "file" && inherited && t("newOverrideHint")}
    </Replaces>
  );
}

export function AddEntryDialog({ kind, list, onAdded, onClose }: Props) {
  const scope = useScope();
  const [typedName, setName] = useState("");
  const [text, setText] = useState("");
  const [declared, setDeclared] = useState<Declared>({});
  const waiver = useWaiver();
  const name = typedName.trim();
  const ofKind = list.entries.filter((entry) => entry.kind === kind);
  const existing = ofKind.find((entry) => entry.name === name);
  const taken = existing?.own;
  const alike = existing ? undefined : ofKind.find((entry) => bare(entry.name) === bare(name));
  const drafted = useQuery(draftQuery(scope.name)).data?.changes.find(
    (held) => held.kind === kind && held.name === name,
  );
  const start = { base: drafted?.base ?? list.revision, stamp: drafted?.stamp ?? "" };

  async function add() {
    await waiver.send([{ kind, name, text, ...declared }], (changes) => saveDraft(scope.name, { changes, ...start }));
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
      <Field name="name">
        <TextInput
          label={t(kind === "file" ? "fileName" : "key")}
          placeholder={kind === "file" ? "conf/app.yaml" : "db.password"}
          required
          data-autofocus
          error={taken && t("nameTaken")}
          value={typedName}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      {kind === "file" ? (
        <FileFields value={declared} onChange={setDeclared} />
      ) : (
        <ValueField label={t("value")} secret={declared.secret || existing?.secret} value={text} onChange={setText} />
      )}
      {existing && !taken && <ReplacedEntry entry={existing} />}
      {alike && <Notice tone="warn">{t("nameAlike", { name: alike.name })}</Notice>}
      <SecretField value={declared} onChange={setDeclared} />
      {waiver.checkbox}
    </ActionDialog>
  );
}
