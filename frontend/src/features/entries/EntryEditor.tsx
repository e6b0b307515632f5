import { Box, Button, Group, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useEffect, useMemo, useState } from "react";
import { isNews, problemOf } from "@/api/client";
import { saveDraft } from "@/api/drafts";
import { isEditable } from "@/api/rights";
import type { Entry, EntryDetail, KeyEdit } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { CodeEditor } from "@/editor";
import { describeLineEnds } from "@/lib/lines";
import { hasSelector } from "@/lib/overrides";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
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
  const isOverride = hasSelector(entry);
  const resolves = kind === "file" && Boolean(isOverride || listed.inherited || listed.uses);
  const [view, viewControl] = useView({ keys: entry.structured, delivered: resolves });
  // Only inherited keys are worth revealing a secret for.
  const inherits = !isOverride && Boolean(listed.inherited || !entry.secret);
  const needsDelivered = view === "delivered" || (view === "keys" && inherits);
  const delivered = useDelivered(entry, resolves && needsDelivered);
  const [focused, setFocused] = useState(false);
  useHold((focused && editable && view === "text") || !draft.saved);
  const broken = findings?.some((finding) => finding.severity === "error");
  const lineEnds = useMemo(() => describeLineEnds(settled), [settled]);
  const ownKeys = checked.keys ?? entry.keys;
  const deliveredKeys = isOverride ? undefined : delivered.file?.keys;
  const keys = useMemo(() => withInherited(ownKeys ?? [], deliveredKeys), [ownKeys, deliveredKeys]);
  const withEdits = (edits: KeyEdit[]) => checkFile(scope.name, name, draft.text, edits, entry.revision);
  const waiver = waiverFor(draft.error);
  const published = !entry.draft && draft.text === entry.text;

  async function editKeys(edits: KeyEdit[]) {
    const edited = await withEdits(edits);
    if (!isOverride || edited.keys.length > 0) return draft.change(edited.text);
    // An override goes with the last of its keys.
    unsaved.forget(scope.name, entry);
    const base = listed.draft ? undefined : entry.revision;
    await saveDraft(scope.name, { changes: [{ kind, name, delete: true }], base });
    reopen();
  }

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
            label={spellName(name)}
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
