import { saveDraft } from "@/api/drafts";
import type { Entry } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { isOwn, overridesOf, ownRef, useOverrides } from "@/features/overrides/settings";
import { listSome } from "@/lib/text";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { spellName } from "@/ui/EntryName";
import { LiveCount } from "@/ui/LiveCount";
import { Notice } from "@/ui/Notice";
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
  const list = useOverrides();
  const own = overridesOf(list.data, entry).filter(isOwn);
  // Where the entry is inherited again, they still have something to lie over.
  const along = overrides ? [] : own;

  async function remove() {
    const refs = [{ kind, name }, ...along.map(ownRef)];
    await saveDraft(scope.name, {
      changes: refs.map((ref) => ({ ...ref, delete: true })),
      starts: [{ base }, ...along.map(({ draft }) => ({ base: draft ? undefined : list.data?.revision }))],
    });
    for (const ref of refs) unsaved.forget(scope.name, ref);
    onDeleted();
  }

  return (
    <ActionDialog
      title={t(overrides ? "inheritTitle" : "deleteTitle", { name })}
      verb={t(overrides ? "backToInherited" : "delete")}
      danger={!overrides}
      disabled={list.isPending}
      action={remove}
      onClose={onClose}
    >
      <LiveCount scope={scope.name} />
      {overrides && t("deleteOverrideHint", { scope: overrides.scope })}
      {overrides?.value !== undefined && <Overrides overridden={overrides} />}
      {!overrides && t(kind === "file" ? "deleteHint" : "deleteItemHint")}
      {own.length > 0 && (
        <Notice tone={overrides ? "info" : "warn"}>
          {t(overrides ? "overridesStay" : "overridesGoAlong", {
            names: listSome(own.map((one) => spellName(one.entry))),
          })}
        </Notice>
      )}
    </ActionDialog>
  );
}
