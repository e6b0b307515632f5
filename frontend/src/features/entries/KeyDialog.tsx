import { Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import type { KeyEdit } from "@/api/schema";
import { ActionDialog } from "@/ui/ActionDialog";
import { t } from "./strings";

interface Props {
  start: KeyEdit;
  onEdit: (edit: KeyEdit) => Promise<unknown>;
  onClose: () => void;
}

export function KeyDialog({ start, onEdit, onClose }: Props) {
  const [edit, setEdit] = useState(start);
  const title = start.key ? t(start.delete ? "deleteKey" : "editKey", { key: start.key }) : t("addKey");
  return (
    <ActionDialog
      title={title}
      verb={t(start.delete ? "delete" : "addToDraft")}
      danger={start.delete}
      action={() => onEdit(edit)}
      onClose={onClose}
    >
      {!start.key && (
        <TextInput
          label={t("key")}
          description={t("keyHint")}
          required
          data-autofocus
          value={edit.key}
          onChange={(event) => setEdit({ ...edit, key: event.target.value })}
        />
      )}
      {start.delete ? (
        t("deleteKeyHint")
      ) : (
        <Textarea
          label={t("value")}
          description={t("valueHint")}
          autosize
          maxRows={12}
          data-autofocus
          classNames={{ input: "mono" }}
          value={edit.value}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setEdit({ ...edit, value: event.target.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
      )}
    </ActionDialog>
  );
}
