import { ActionIcon, Group } from "@mantine/core";
import { IconArrowBackUp, IconArrowUpRight, IconFileText, IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { discardDraft, saveDraft } from "@/api/drafts";
import { isEditable, useMay } from "@/api/rights";
import { useAction } from "@/api/useAction";
import { useHold } from "@/features/entries/holding";
import { useWaiver } from "@/features/entries/useWaiver";
import { ValueField } from "@/features/entries/ValueField";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { DropDialog } from "./DropDialog";
import { ClaimsNotice, Matching } from "./SelectorField";
import { isOwn, ownRef, type Setting } from "./settings";
import { t } from "./strings";

const button = (label: string) => ({ variant: "subtle", c: "dimmed", title: label, "aria-label": label });

const wordsFor = ({ override, entry, key }: Setting) => ({ name: key ?? entry.name, selector: override.for });

/** The ways to change one setting of an override. An ancestor's is changed there. */
export function SettingActions({ setting }: { setting: Setting }) {
  const scope = useScope();
  const may = useMay();
  const { entry, key } = setting;
  // A dialog keeps the setting, and so the base, that it was opened on.
  const [changing, setChanging] = useState<Setting>();
  const [dropping, setDropping] = useState<Setting>();
  const keep = useAction({ mutationFn: () => discardDraft(scope.name, ownRef(entry)) });
  const editable = isEditable(scope) && isOwn(entry);
  const words = wordsFor(setting);
  const textUrl = entryUrl(entry.from ?? scope.name, ownRef(entry));
  return (
    <>
      <Group gap={2} wrap="nowrap">
        {editable && (key !== undefined || entry.kind === "item") && (
          <ActionIcon {...button(t("change", words))} onClick={() => setChanging(setting)}>
            <IconPencil size={16} />
          </ActionIcon>
        )}
        {isOwn(entry) && (
          <ActionIcon {...button(t("openText", { ...words, name: entry.name }))} component={Link} to={textUrl}>
            <IconFileText size={16} />
          </ActionIcon>
        )}
        {entry.from && may("viewer", entry.from) && (
          <ActionIcon {...button(t("openIn", { scope: entry.from }))} component={Link} to={textUrl}>
            <IconArrowUpRight size={16} />
          </ActionIcon>
        )}
        {editable && (
          <ActionIcon {...button(t("dropOne", words))} onClick={() => setDropping(setting)}>
            <IconTrash size={16} />
          </ActionIcon>
        )}
        {entry.draft === "deleted" && (
          <ActionIcon {...button(t("keep", { ...words, name: entry.name }))} onClick={() => keep.mutate()}>
            <IconArrowBackUp size={16} />
          </ActionIcon>
        )}
      </Group>
      <ProblemAlert error={keep.error} />
      {changing && <ChangeDialog setting={changing} onClose={() => setChanging(undefined)} />}
      {dropping && (
        <DropDialog title={t("dropOne", words)} settings={[dropping]} onClose={() => setDropping(undefined)} />
      )}
    </>
  );
}

function ChangeDialog({ setting, onClose }: { setting: Setting; onClose: () => void }) {
  useHold();
  const scope = useScope();
  const { override, entry, key, base } = setting;
  const [value, setValue] = useState(setting.value ?? "");
  const waiver = useWaiver();
  const change = { ...ownRef(entry), ...(key === undefined ? { text: value } : { edits: [{ key, value }] }) };
  return (
    <ActionDialog
      title={t("change", wordsFor(setting))}
      verb={t("addToDraft")}
      action={() => waiver.send([change], (changes) => saveDraft(scope.name, { changes, base }))}
      onClose={onClose}
    >
      <ValueField label={t("value")} secret={entry.secret} required={entry.secret} value={value} onChange={setValue} />
      <Matching selector={override.for} />
      <ClaimsNotice />
      {waiver.checkbox}
    </ActionDialog>
  );
}
