import { Button, Group, Menu, Title } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { downloads } from "@/api/downloads";
import { discardDraft } from "@/api/drafts";
import { getEntry } from "@/api/queries";
import { isEditable } from "@/api/rights";
import type { Entry } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { download } from "@/lib/bytes";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { AskButton } from "@/ui/AskButton";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Tag } from "@/ui/Tag";
import { DeleteDialog } from "./DeleteDialog";
import { DraftTag } from "./DraftTag";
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
    onSuccess: ({ content, revision }) => {
      download(name, content ?? "");
      if (kind === "file") downloads.keep(scope.name, name, revision);
    },
  });

  return (
    <>
      <Group justify="space-between" gap="xs">
        <Group gap="xs" miw={0}>
          <Title order={2} className="wrap">
            {name}
          </Title>
          {entry.secret && <Tag tone="warn">{t("secret")}</Tag>}
          {entry.draft && <DraftTag entry={entry} />}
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
      <ProblemAlert error={save.error} />
      {dialog === "settings" && <EntrySettingsDialog entry={entry} onSaved={reopen} onClose={close} />}
      {dialog === "delete" && <DeleteDialog entry={entry} onDeleted={reopen} onClose={close} />}
    </>
  );
}
