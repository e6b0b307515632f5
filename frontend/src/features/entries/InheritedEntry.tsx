import { Button, Group } from "@mantine/core";
import { saveDraft } from "@/api/drafts";
import { getEntry } from "@/api/queries";
import { isEditable } from "@/api/rights";
import type { Change, EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { LinkButton } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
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
  const save = (change: Partial<Change>) =>
    saveDraft(scope.name, { changes: [{ kind, name, ...change }] }).then(reopen);
  // A file with keys is laid over its parent's, so it starts with none. Any other replaces it whole,
  // so it starts as it is written there, with its references.
  async function start(): Promise<Partial<Change>> {
    if (structured) return { text: entry.format?.startsWith("json") ? "{}\n" : "" };
    const written = kind === "file" ? await getEntry(scope.name, { kind, name, own: true, draft: true }) : entry;
    return { content: written.content ?? "" };
  }
  const override = useAction({ mutationFn: () => start().then(save) });
  return (
    <>
      <Group gap="xs">
        {viewControl}
        {source && (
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
          file={name}
          keys={entry.keys ?? []}
          onEdit={isEditable(scope) ? (edit) => save({ edits: [edit] }) : undefined}
        />
      ) : (
        <Delivered entry={entry} />
      )}
    </>
  );
}
