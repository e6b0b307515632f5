import { Button, Group, Menu, Text, Title } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { atLeast, isEditable } from "@/api/rights";
import type { Entry, EntryDetail } from "@/api/schema";
import { DropEntryDialog } from "@/features/overrides/DropDialog";
import { RenameDialog } from "@/features/rename/RenameDialog";
import { splitName } from "@/lib/overrides";
import { listSome } from "@/lib/text";
import { entryUrl, scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { AskButton } from "@/ui/AskButton";
import { ForTag, spellName } from "@/ui/EntryName";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Tag } from "@/ui/Tag";
import { DeleteDialog } from "./DeleteDialog";
import { DraftTag } from "./DraftTag";
import { EntrySettingsDialog } from "./EntrySettingsDialog";
import { t } from "./strings";
import { useDiscard } from "./useDiscard";
import { type AsDelivered, useDownload } from "./useDownload";

interface Props {
  entry: Entry;
  /** The secret's content, once the user has asked for it. */
  revealed?: EntryDetail;
  delivered?: AsDelivered;
  reopen: () => void;
}

export function EntryHeader({ entry, revealed, delivered, reopen }: Props) {
  const scope = useScope();
  const navigate = useNavigate();
  const { kind, name, renamedFrom } = entry;
  const { base, selectors } = splitName(name);
  const isOverride = selectors.length > 0;
  const drafted = useDiscard(entry);
  const [dialog, setDialog] = useState<"settings" | "rename" | "delete">();
  const close = () => setDialog(undefined);
  const present = entry.own && entry.draft !== "deleted";
  const { save, possible, label } = useDownload(entry, revealed, delivered);

  async function discard() {
    await drafted.discard();
    if (renamedFrom) navigate(entryUrl(scope.name, { kind, name: renamedFrom }), { replace: true });
    reopen();
  }

  return (
    <>
      <Group justify="space-between" gap="xs">
        <Group gap="xs" miw={0}>
          <Title order={2} className="wrap">
            {base}
          </Title>
          <ForTag selectors={selectors} />
          {entry.secret && <Tag tone="warn">{t("secret")}</Tag>}
          {entry.draft && <DraftTag entry={entry} />}
        </Group>
        <Group gap="xs">
          {entry.draft && (
            <AskButton
              title={t("discardTitle", { name: spellName(name) })}
              verb={t("discard")}
              button={{ children: t("discardChange") }}
              action={discard}
            >
              {renamedFrom ? t("discardRenameHint", { name: renamedFrom }) : t("discardHint")}
              {drafted.along.length > 0 && (
                <div>
                  {t("discardOverridesToo", { names: listSome(drafted.along.map((one) => spellName(one.name))) })}
                </div>
              )}
            </AskButton>
          )}
          {kind === "file" && revealed?.text !== undefined && (
            <Button
              variant="default"
              size="xs"
              disabled={!possible}
              loading={save.isPending}
              onClick={() => save.mutate()}
            >
              {label}
            </Button>
          )}
          <Menu position="bottom-end">
            <Menu.Target>
              <Button variant="default" size="xs" rightSection={<IconChevronDown size={14} />}>
                {t("more")}
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item component={Link} to={scopeUrl(scope.name, "changes", { [kind]: renamedFrom ?? name })}>
                {t("whoChanged")}
              </Menu.Item>
              <Menu.Item disabled={!possible} onClick={() => save.mutate()}>
                {label}
              </Menu.Item>
              <Menu.Item disabled={!present || !isEditable(scope)} onClick={() => setDialog("settings")}>
                {t(kind === "file" ? "fileSettings" : "itemSettings")}
              </Menu.Item>
              <Menu.Item disabled={!present || isOverride || !isEditable(scope)} onClick={() => setDialog("rename")}>
                {t("renameAsk")}
              </Menu.Item>
              <Menu.Item disabled={!present || !isEditable(scope)} onClick={() => setDialog("delete")}>
                {t(isOverride ? "dropAsk" : "deleteAsk")}
              </Menu.Item>
              {atLeast(scope.role, "owner") && (
                <Menu.Item component={Link} to={scopeUrl(scope.name, "purge", { [kind]: renamedFrom ?? name })}>
                  {t("purgeAsk")}
                </Menu.Item>
              )}
            </Menu.Dropdown>
          </Menu>
        </Group>
      </Group>
      {renamedFrom && (
        <Text size="sm" c="dimmed" className="wrap">
          {t("renamedFrom", { name: renamedFrom })}
        </Text>
      )}
      <ProblemAlert error={save.error} />
      {dialog === "rename" && <RenameDialog entry={entry} onClose={close} />}
      {dialog === "settings" && <EntrySettingsDialog entry={entry} onSaved={reopen} onClose={close} />}
      {dialog === "delete" && isOverride && <DropEntryDialog entry={entry} onDropped={reopen} onClose={close} />}
      {dialog === "delete" && !isOverride && <DeleteDialog entry={entry} onDeleted={reopen} onClose={close} />}
    </>
  );
}
