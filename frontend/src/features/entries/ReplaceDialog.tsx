import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { spellName } from "@/ui/EntryName";
import { t } from "./strings";
import { useBase } from "./useBase";
import { ValueField } from "./ValueField";

interface Props {
  entry: Entry;
  onSaved: () => void;
  onClose: () => void;
}

/** Gives a secret item a new value, without showing the old one. */
export function ReplaceDialog({ entry, onSaved, onClose }: Props) {
  const scope = useScope();
  const { kind, name } = entry;
  const [text, setText] = useState("");
  const base = useBase(entry);
  return (
    <ActionDialog
      title={spellName(name)}
      verb={t("addToDraft")}
      action={() => saveDraft(scope.name, { changes: [{ kind, name, text }], base }).then(onSaved)}
      onClose={onClose}
    >
      <ValueField label={t("newValue")} secret required value={text} onChange={setText} />
    </ActionDialog>
  );
}
