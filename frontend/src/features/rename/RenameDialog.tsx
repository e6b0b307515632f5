import { NativeSelect, TextInput } from "@mantine/core";
import { useIsMutating } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { autosaveKey, unsaved } from "@/api/unsaved";
import { formats } from "@/features/entries/FileFields";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Field } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export function RenameDialog({ entry, onClose }: { entry: Entry; onClose: () => void }) {
  const scope = useScope();
  const navigate = useNavigate();
  const { kind, name } = entry;
  const [typedName, setName] = useState(name);
  const [format, setFormat] = useState("");
  const renameTo = typedName.trim();
  const saving = useIsMutating({ mutationKey: autosaveKey }) > 0;
  // Text that is saved later would bring the old name back, or an old reference.
  const waiting = kind === "item" ? unsaved.in(scope.name).length > 0 : Boolean(unsaved.get(scope.name, entry));

  async function rename() {
    await saveDraft(scope.name, { changes: [{ kind, name, renameTo, format }] });
    navigate(entryUrl(scope.name, { kind, name: renameTo }), { replace: true });
  }

  return (
    <ActionDialog
      title={t("renameTitle", { name })}
      verb={t("addToDraft")}
      disabled={renameTo === name || saving || waiting}
      action={rename}
      onClose={onClose}
    >
      <Field name="renameTo">
        <TextInput
          label={t("newName")}
          required
          data-autofocus
          value={typedName}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      {kind === "file" && (
        <Field name="format">
          <NativeSelect
            label={t("format")}
            description={t("formatHint")}
            data={[{ value: "", label: t("keepFormat", { format: entry.format ?? "" }) }, ...formats]}
            value={format}
            onChange={(event) => setFormat(event.target.value)}
          />
        </Field>
      )}
      {t(`hint-${kind}`)}
      {waiting && !saving && <Notice tone="warn">{t("unsavedText")}</Notice>}
    </ActionDialog>
  );
}
