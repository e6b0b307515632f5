import { Button, Group, Paper, Stack } from "@mantine/core";
import { useState } from "react";
import type { Entry, EntryDetail } from "@/api/schema";
import { EntryOverrides } from "@/features/overrides/EntryOverrides";
import { OverrideIntro } from "@/features/overrides/OverrideIntro";
import { hasSelector } from "@/lib/overrides";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { Delivered } from "./Delivered";
import { EntryEditor } from "./EntryEditor";
import { EntryHeader } from "./EntryHeader";
import { EntryOrigin } from "./EntryOrigin";
import { Exposed } from "./Exposed";
import { useHold } from "./holding";
import { InheritedEntry } from "./InheritedEntry";
import { ItemUses } from "./ItemUses";
import { MaskedEntry } from "./MaskedEntry";
import { t } from "./strings";
import { useConflict } from "./useConflict";
import type { AsDelivered } from "./useDownload";
import { useOpened } from "./useOpened";

interface Props {
  listed: Entry;
  /** The user is at work on what it shows. */
  held: boolean;
  reopen: () => void;
}

export function EntryPanel({ listed, held, reopen }: Props) {
  const scope = useScope();
  const { kind, name } = listed;
  const deleted = listed.draft === "deleted";
  const isOverride = hasSelector(listed);
  const exists = !deleted || (!isOverride && Boolean(listed.inherited));
  // Held here and in no cache, so that a secret is masked again once the panel closes.
  const [revealed, setRevealed] = useState<EntryDetail>();
  // Nothing is revealed that the user has not asked for, so a newer secret waits for them.
  useHold(Boolean(revealed));
  const opened = useOpened(listed, exists, held);
  const conflict = useConflict(listed);
  const [delivered, setDelivered] = useState<AsDelivered>();
  const shownRevision = opened.data?.revision ?? scope.revision;
  const [params] = useUrlState();
  const shown = revealed ?? opened.data?.entry;
  const showsKeys = exists && params.get("view") === "keys" && shown?.structured && shown.text !== undefined;

  function content(entry: EntryDetail, edition: number) {
    if (entry.secret && entry.masked) return <MaskedEntry entry={entry} onReveal={setRevealed} reopen={reopen} />;
    if (!entry.own) return <InheritedEntry entry={entry} reopen={reopen} />;
    if (entry.text === undefined) return <Delivered entry={entry} />;
    return <EntryEditor key={edition} entry={entry} listed={listed} reopen={reopen} onDelivered={setDelivered} />;
  }

  return (
    <Paper p="md">
      <Stack gap="sm">
        <EntryHeader entry={listed} revealed={revealed} delivered={delivered} reopen={reopen} />
        {isOverride ? <OverrideIntro entry={listed} /> : <EntryOrigin entry={listed} reopen={reopen} />}
        {!deleted && <Exposed entry={listed} />}
        {deleted && isOverride && <Notice tone="warn">{t("droppedInDraft")}</Notice>}
        {deleted && !isOverride && (
          <Notice tone={exists ? "info" : "warn"}>{t(exists ? "inheritedInDraft" : "deletedInDraft")}</Notice>
        )}
        {conflict && (
          <Notice tone="bad" title={t("conflictTitle")}>
            {t(deleted ? "conflictDeleted" : "conflictShown", { base: conflict.base, revision: scope.revision })}
            <Group>
              <LinkButton to={scopeUrl(scope.name, "publish")} variant="default" size="xs">
                {t("settleConflict")}
              </LinkButton>
            </Group>
          </Notice>
        )}
        {exists && held && !conflict && shownRevision !== scope.revision && (
          <Notice tone="info">
            <Group gap="xs" justify="space-between">
              {t("outdated", { shown: shownRevision, revision: scope.revision })}
              <Button variant="default" size="compact-xs" onClick={reopen}>
                {t("showRevision", { revision: scope.revision })}
              </Button>
            </Group>
          </Notice>
        )}
        {exists && <Loaded query={opened}>{({ entry, edition }) => content(revealed ?? entry, edition)}</Loaded>}
        {!isOverride && <EntryOverrides entry={listed} exists={exists} belowKeys={showsKeys} />}
        {kind === "item" && !isOverride && <ItemUses item={name} />}
      </Stack>
    </Paper>
  );
}
