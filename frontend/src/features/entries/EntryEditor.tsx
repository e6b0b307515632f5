import { Box, Button, Group, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useEffect, useMemo, useState } from "react";
import { isNews, problemOf } from "@/api/client";
import { isEditable } from "@/api/rights";
import type { Entry, EntryDetail, KeyEdit } from "@/api/schema";
import { CodeEditor } from "@/editor";
import { describeLineEnds } from "@/lib/lines";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Findings } from "@/ui/Findings";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { checkFile, useChecked } from "./checkFile";
import { Delivered } from "./Delivered";
import { Exposed } from "./Exposed";
import { useHold } from "./holding";
import { KeyTable } from "./KeyTable";
import { withInherited } from "./keyRows";
import { OtherTab } from "./OtherTab";
import { t } from "./strings";
import { useAutosave } from "./useAutosave";
import { useDelivered } from "./useDelivered";
import type { AsDelivered } from "./useDownload";
import { useView } from "./useView";
import { waiverFor } from "./waivers";

interface Props {
  /** As it was read for this editor. */
  entry: EntryDetail;
  /** As it is now. */
  listed: Entry;
  reopen: () => void;
  /** Told what “As delivered” shows, for as long as that is the view. */
  onDelivered: (shown: AsDelivered | undefined) => void;
}

/** Edits the scope's own text of an entry, as text or by key. */
export function EntryEditor({ entry, listed, reopen, onDelivered }: Props) {
  const scope = useScope();
  const editable = isEditable(scope);
  const { kind, name } = entry;
  const [params] = useUrlState();
  const draft = useAutosave(scope.name, entry);
  const [settled] = useDebouncedValue(draft.text, 250);
  const checked = useChecked(entry, settled);
  const { findings } = checked;
  const resolves = kind === "file" && Boolean(listed.inherited || listed.uses);
  const [view, viewControl] = useView({ keys: entry.structured, delivered: resolves });
  // Only inherited keys are worth revealing a secret for.
  const needsDelivered = view === "delivered" || (view === "keys" && Boolean(listed.inherited || !entry.secret));
  const delivered = useDelivered(entry, resolves && needsDelivered);
  const [focused, setFocused] = useState(false);
  useHold((focused && editable && view === "text") || !draft.saved);
  const broken = findings?.some((finding) => finding.severity === "error");
  const lineEnds = useMemo(() => describeLineEnds(settled), [settled]);
  const ownKeys = checked.keys ?? entry.keys;
  const keys = useMemo(() => withInherited(ownKeys ?? [], delivered.file?.keys), [ownKeys, delivered.file]);
  const withEdits = (edits: KeyEdit[]) => checkFile(scope.name, name, draft.text, edits, entry.revision);
  const editKeys = async (edits: KeyEdit[]) => draft.change((await withEdits(edits)).text);
  const waiver = waiverFor(draft.error);
  const published = !entry.draft && draft.text === entry.text;

  useEffect(() => {
    if (view !== "delivered") return;
    onDelivered({ file: delivered.file });
    return () => onDelivered(undefined);
  }, [view, delivered.file, onDelivered]);

  return (
    <>
      <Group justify="space-between" gap="xs">
        {viewControl}
        <Text size="xs" c="dimmed">
          {[entry.format, entry.charset?.toUpperCase(), entry.bom && "BOM", lineEnds].filter(Boolean).join(" · ")}
        </Text>
        <Text size="xs" c="dimmed" role="status" ml="auto">
          {!draft.saved && t(draft.error ? "notSaved" : "saving")}
          {draft.saved && (entry.draft || draft.text !== entry.text) && t("saved")}
        </Text>
      </Group>
      {problemOf(draft.error)?.code === "draft_changed" ? (
        <OtherTab entry={entry} text={draft.text} overwrite={draft.overwrite} reopen={reopen} />
      ) : (
        <ProblemAlert error={[draft.error, checked.error].find(isNews) ?? null} />
      )}
      {waiver && (
        <Group>
          <Button variant="default" size="xs" onClick={() => draft.insist(waiver.byName.get(name))}>
            {waiver.label}
          </Button>
        </Group>
      )}
      {view === "text" && (
        <Box onFocus={() => setFocused(true)} onBlur={() => setFocused(false)}>
          <CodeEditor
            label={name}
            text={draft.text}
            format={entry.format}
            onChange={editable ? draft.change : undefined}
            findings={findings}
            line={Number(params.get("line"))}
            short={kind === "item"}
            exactPaste={kind === "item"}
          />
        </Box>
      )}
      {findings && findings.length > 0 && (
        <Notice tone={broken ? "bad" : "warn"}>
          <Findings findings={findings} within={scope.name} />
        </Notice>
      )}
      {published && !entry.exposed && <Exposed entry={entry} keys={entry.keys} />}
      {resolves && needsDelivered && delivered.notice}
      {view === "keys" && (
        <KeyTable
          file={entry}
          findings={findings}
          tryEdit={(edit) => withEdits([edit])}
          keys={keys}
          onEdit={editable ? editKeys : undefined}
          offersSecret={editable && published && !entry.secret}
        />
      )}
      {view === "delivered" && delivered.file && <Delivered entry={delivered.file} />}
    </>
  );
}
