import { Button, Group, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, call, isNews, pathOf, problemOf } from "@/api/client";
import { getEntry } from "@/api/queries";
import { isEditable } from "@/api/rights";
import type { EntryDetail, Key, KeyEdit } from "@/api/schema";
import { CodeEditor } from "@/editor";
import { describeLineEnds } from "@/lib/lines";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Findings } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Delivered } from "./Delivered";
import { Exposed } from "./Exposed";
import { KeyTable } from "./KeyTable";
import { OtherTab } from "./OtherTab";
import { t } from "./strings";
import { useAutosave } from "./useAutosave";
import { useView } from "./useView";
import { waiverFor } from "./waivers";

// It names no format or charset, so that the server settles them as it does when the text is saved.
function checkFile(scope: string, { name }: EntryDetail, text: string, edits?: KeyEdit[]) {
  const body = { name, text, edits };
  return call(api.POST("/api/v1/scopes/{app}/{version}/{env}/check", { params: { path: pathOf(scope) }, body }));
}

function withInherited(own: Key[], delivered: Key[] = []) {
  const names = new Set(own.map(({ key }) => key));
  return [...own, ...delivered.filter(({ key, from }) => from && !names.has(key))];
}

/** Edits the scope's own text of an entry, as text or by key. */
export function EntryEditor({ entry, reopen }: { entry: EntryDetail; reopen: () => void }) {
  const scope = useScope();
  const editable = isEditable(scope);
  const { kind, name } = entry;
  const [params] = useUrlState();
  const draft = useAutosave(scope.name, entry);
  const [settled] = useDebouncedValue(draft.text, 250);
  const checked = useQuery({
    queryKey: ["check", scope.name, name, settled],
    queryFn: () => checkFile(scope.name, entry, settled),
    enabled: kind === "file" && editable,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: "static",
    gcTime: 0,
  });
  const resolves = kind === "file" && Boolean(entry.inherited || entry.uses);
  const [view, viewControl] = useView({ keys: entry.structured, delivered: resolves });
  const delivered = useQuery({
    queryKey: ["delivered", scope.name, name],
    queryFn: () => getEntry(scope.name, { kind, name, draft: true }),
    enabled: resolves && view !== "text",
  });
  // Saving the draft reports those with a waiver, and offers it.
  const findings = useMemo(() => checked.data?.findings?.filter((finding) => !finding.waiver), [checked.data]);
  const broken = findings?.some((finding) => finding.severity === "error");
  const lineEnds = useMemo(() => describeLineEnds(settled), [settled]);
  const ownKeys = checked.data?.keys ?? entry.keys;
  const keys = useMemo(() => withInherited(ownKeys ?? [], delivered.data?.keys), [ownKeys, delivered.data]);
  const editKey = async (edit: KeyEdit) => draft.change((await checkFile(scope.name, entry, draft.text, [edit])).text);
  const waiver = waiverFor(draft.error);
  const published = !entry.draft && draft.text === entry.text;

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
        <CodeEditor
          label={name}
          text={draft.text}
          format={entry.format}
          onChange={editable ? draft.change : undefined}
          findings={findings}
          line={Number(params.get("line"))}
          short={kind === "item"}
        />
      )}
      {findings && findings.length > 0 && (
        <Notice tone={broken ? "bad" : "warn"}>
          <Findings findings={findings} within={scope.name} />
        </Notice>
      )}
      {published && !entry.exposed && <Exposed entry={entry} keys={entry.keys} />}
      {view === "keys" && (
        <KeyTable
          file={name}
          keys={keys}
          onEdit={editable ? editKey : undefined}
          offersSecret={editable && published && !entry.secret}
        />
      )}
      {view === "delivered" && <Loaded query={delivered}>{(result) => <Delivered entry={result} />}</Loaded>}
    </>
  );
}
