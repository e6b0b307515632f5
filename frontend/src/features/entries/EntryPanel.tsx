import { Paper, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { getEntry } from "@/api/queries";
import type { Entry, EntryDetail } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { Delivered } from "./Delivered";
import { EntryEditor } from "./EntryEditor";
import { EntryHeader } from "./EntryHeader";
import { Exposed } from "./Exposed";
import { InheritedEntry } from "./InheritedEntry";
import { ItemUses } from "./ItemUses";
import { MaskedEntry } from "./MaskedEntry";
import { t } from "./strings";

interface Props {
  listed: Entry;
  reopen: () => void;
}

export function EntryPanel({ listed, reopen }: Props) {
  const scope = useScope();
  const { kind, name, own } = listed;
  const deleted = listed.draft === "deleted";
  // Held here and in no cache, so that a secret is masked again once the panel closes.
  const [revealed, setRevealed] = useState<EntryDetail>();
  const opened = useQuery({
    queryKey: ["opened", useId(), own],
    queryFn: () => getEntry(scope.name, { kind, name, own, draft: true }),
    enabled: !deleted,
    staleTime: "static",
    gcTime: 0,
  });

  function content(entry: EntryDetail) {
    if (entry.secret && entry.masked) return <MaskedEntry entry={entry} onReveal={setRevealed} reopen={reopen} />;
    if (!entry.own) return <InheritedEntry entry={entry} reopen={reopen} />;
    if (entry.text === undefined) return <Delivered entry={entry} />;
    return <EntryEditor entry={entry} reopen={reopen} />;
  }

  return (
    <Paper p="md">
      <Stack gap="sm">
        <EntryHeader entry={listed} reopen={reopen} />
        {!deleted && <Exposed entry={listed} />}
        {deleted ? (
          <Notice tone="warn">{t("deletedInDraft")}</Notice>
        ) : (
          <Loaded query={opened}>{(entry) => content(revealed ?? entry)}</Loaded>
        )}
        {kind === "item" && <ItemUses item={name} />}
      </Stack>
    </Paper>
  );
}
