import { Button, Group, Menu, Text, Title } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { discardDraft, saveDraft } from "@/api/drafts";
import { getEntry } from "@/api/queries";
import { isEditable } from "@/api/rights";
import type { Entry } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { useAction } from "@/api/useAction";
import { download } from "@/lib/bytes";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { AskButton } from "@/ui/AskButton";
import { ChangeTag } from "@/ui/ChangeTag";
import { LiveCount } from "@/ui/LiveCount";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Tag } from "@/ui/Tag";
import { EntrySettingsDialog } from "./EntrySettingsDialog";
import { t } from "./strings";

export function EntryHeader({ entry, reopen }: { entry: Entry; reopen: () => void }) {
  const scope = useScope();
  const { kind, name } = entry;
  const [dialog, setDialog] = useState<"settings" | "delete">();
  const close = () => setDialog(undefined);
  const present = entry.own && entry.draft !== "deleted";
  const save = useAction({
    mutationFn: () => getEntry(scope.name, { kind, name, own: true, draft: true }),
    onSuccess: ({ content }) => download(name, content ?? ""),
  });

  async function remove() {
    await saveDraft(scope.name, { changes: [{ kind, name, delete: true }] });
    unsaved.forget(scope.name, entry);
    reopen();
  }

  return (
    <>
      <Group justify="space-between" gap="xs">
        <Group gap="xs" miw={0}>
          <Title order={2} className="wrap">
            {name}
          </Title>
          {entry.secret && <Tag tone="warn">{t("secret")}</Tag>}
          {entry.draft && <ChangeTag change={entry.draft} />}
        </Group>
        <Group gap="xs">
          {entry.draft && (
            <AskButton
              title={t("discardTitle", { name })}
              verb={t("discard")}
              button={{ children: t("discardChange") }}
              action={() => discardDraft(scope.name, entry).then(reopen)}
            >
              {t("discardHint")}
            </AskButton>
          )}
          <Menu position="bottom-end">
            <Menu.Target>
              <Button variant="default" size="xs" rightSection={<IconChevronDown size={14} />}>
                {t("more")}
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item component={Link} to={scopeUrl(scope.name, "changes", { [kind]: name })}>
                {t("whoChanged")}
              </Menu.Item>
              <Menu.Item disabled={!present || entry.secret} onClick={() => save.mutate()}>
                {t("download")}
              </Menu.Item>
              <Menu.Item disabled={!present || !isEditable(scope)} onClick={() => setDialog("settings")}>
                {t(kind === "file" ? "fileSettings" : "itemSettings")}
              </Menu.Item>
              <Menu.Item disabled={!present || !isEditable(scope)} onClick={() => setDialog("delete")}>
                {t("deleteAsk")}
              </Menu.Item>
            </Menu.Dropdown>
          </Menu>
        </Group>
      </Group>
      {entry.inherited && (
        <Text size="sm" c="dimmed">
          {t(entry.own ? "laidOver" : "inheritedFrom", { scopes: entry.inherited.join(", ") })}
        </Text>
      )}
      <ProblemAlert error={save.error} />
      {dialog === "settings" && <EntrySettingsDialog entry={entry} onSaved={reopen} onClose={close} />}
      {dialog === "delete" && (
        <ActionDialog title={t("deleteTitle", { name })} verb={t("delete")} danger action={remove} onClose={close}>
          <LiveCount scope={scope.name} />
          {t(entry.inherited ? "deleteOverrideHint" : "deleteHint")}
        </ActionDialog>
      )}
    </>
  );
}
