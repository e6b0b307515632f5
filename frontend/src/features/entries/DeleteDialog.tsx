import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { LiveCount } from "@/ui/LiveCount";
import { Overrides } from "./Overrides";
import { t } from "./strings";
import { useBase } from "./useBase";

interface Props {
  entry: Entry;
  onDeleted: () => void;
  onClose: () => void;
}

/** Deletes an own entry. If that is an override, the scope inherits it again. */
export function DeleteDialog({ entry, onDeleted, onClose }: Props) {
  const scope = useScope();
  const { kind, name, overrides } = entry;
  const base = useBase(entry);

  async function remove() {
    await saveDraft(scope.name, { changes: [{ kind, name, delete: true }], base });
    unsaved.forget(scope.name, entry);
    onDeleted();
  }

  return (
    <ActionDialog
      title={t(overrides ? "inheritTitle" : "deleteTitle", { name })}
      verb={t(overrides ? "backToInherited" : "delete")}
      danger={!overrides}
      action={remove}
      onClose={onClose}
    >
      <LiveCount scope={scope.name} />
      {overrides && t("deleteOverrideHint", { scope: overrides.scope })}
      {overrides?.value !== undefined && <Overrides overridden={overrides} />}
      {!overrides && t(kind === "file" ? "deleteHint" : "deleteItemHint")}
    </ActionDialog>
  );
}
