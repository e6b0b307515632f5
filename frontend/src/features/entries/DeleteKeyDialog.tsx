import { ActionDialog } from "@/ui/ActionDialog";
import { useHold } from "./holding";
import type { KeyRow } from "./keyRows";
import { Overrides } from "./Overrides";
import { t } from "./strings";

interface Props {
  row: KeyRow;
  /** The key is inherited again, with all of the list that it is in. */
  inherits: boolean;
  action: () => Promise<unknown>;
  onClose: () => void;
}

export function DeleteKeyDialog({ row: { key, overrides }, inherits, action, onClose }: Props) {
  useHold();
  const overridden = inherits ? overrides : undefined;
  return (
    <ActionDialog
      title={overridden ? t("inheritTitle", { name: overridden.key ?? key }) : t("deleteKey", { key })}
      verb={t(overridden ? "backToInherited" : "delete")}
      danger={!overridden}
      action={action}
      onClose={onClose}
    >
      {overridden ? t("inheritKeyHint", { scope: overridden.scope }) : t("deleteKeyHint")}
      {overridden?.value !== undefined && !overridden.key && <Overrides overridden={overridden} />}
    </ActionDialog>
  );
}
