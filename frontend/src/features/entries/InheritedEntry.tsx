import { Button, Group } from "@mantine/core";
import { saveDraft } from "@/api/drafts";
import { getEntry } from "@/api/queries";
import { isEditable, useMay } from "@/api/rights";
import type { Change, EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { LinkButton } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { checkFile, useChecked } from "./checkFile";
import { Delivered } from "./Delivered";
import { KeyTable } from "./KeyTable";
import { t } from "./strings";
import { useView } from "./useView";

/** An entry that only an ancestor has. Any edit gives the scope one of its own. */
export function InheritedEntry({ entry, reopen }: { entry: EntryDetail; reopen: () => void }) {
  const scope = useScope();
  const { kind, name, structured } = entry;
  const [view, viewControl] = useView({ keys: structured });
  const source = entry.inherited?.at(-1);
  const may = useMay();
  const noKeys = entry.format?.startsWith("json") ? "{}\n" : "";
  const { findings } = useChecked(entry, noKeys, view === "keys");
  const save = (change: Partial<Change>) =>
    saveDraft(scope.name, {
      changes: [{ kind, name, ...change }],
      base: entry.revision,
      stamp: entry.stamp ?? "",
    }).then(reopen);
  // A file with keys is laid over its parent's, so it starts with none. Any other replaces it whole,
  // so it starts as it is written there, with its references.
  async function start(): Promise<Partial<Change>> {
    if (structured) return { text: noKeys };
    const written = kind === "file" ? await getEntry(scope.name, { kind, name, own: true, draft: true }) : entry;
    return { content: written.content ?? "" };
  }
  const override = useAction({ mutationFn: () => start().then(save) });
  return (
    <>
      <Group gap="xs">
        {viewControl}
        {source && may("viewer", source) && (
          <LinkButton to={entryUrl(source, entry)} variant="default" size="xs" ml="auto">
            {t("editIn", { scope: source })}
          </LinkButton>
        )}
        <Button variant="default" size="xs" disabled={!isEditable(scope)} onClick={() => override.mutate()}>
          {t("override")}
        </Button>
      </Group>
      <ProblemAlert error={override.error} />
      {view === "keys" ? (
        <KeyTable
          file={entry}
          findings={findings}
          tryEdit={(edit) => checkFile(scope.name, name, noKeys, [edit])}
          keys={entry.keys ?? []}
          onEdit={isEditable(scope) ? (edits) => save({ edits }) : undefined}
        />
      ) : (
        <Delivered entry={entry} />
      )}
    </>
  );
}
