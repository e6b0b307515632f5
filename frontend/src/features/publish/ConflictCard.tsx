import { Button, Group, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { saveDraft, settleDraft } from "@/api/drafts";
import { getDiff } from "@/api/queries";
import type { Diff, DraftChange } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { nameOfActor } from "@/lib/actors";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DiffList } from "@/ui/DiffList";
import { spellName } from "@/ui/EntryName";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { t } from "./strings";

/** One entry of a diff, with the whole texts that a merge needs. */
async function readEntry(scope: string, change: DraftChange, draft: boolean) {
  const query = { from: change.base || -1, own: true, draft };
  // Where the draft renames the entry, the stable release has it under another name.
  const named = ({ entries }: Diff, name?: string) =>
    entries.find((one) => one.kind === change.kind && one.name === name);
  const entryIn = (diff: Diff) => named(diff, change.name) ?? named(diff, change.from);
  const listed = await getDiff(scope, query);
  const focus = entryIn(listed)?.more;
  const diff = focus ? await getDiff(scope, { ...query, focus }) : listed;
  return { to: diff.to, entry: entryIn(diff) };
}

async function readConflict(scope: string, change: DraftChange) {
  const [{ to: stable, entry: theirs }, { entry: mine }, { mergeTexts }] = await Promise.all([
    readEntry(scope, change, false),
    readEntry(scope, change, true),
    import("@/editor/merge"),
  ]);
  const [base, myText, theirText] = [theirs?.oldText, mine?.newText, theirs?.newText];
  // A note tells of a change beside the text, such as a new charset, which a merge would drop.
  const mergeable = base !== undefined && myText !== undefined && theirText !== undefined && !theirs?.notes?.length;
  const hasNoKeys = theirs?.format === "text" || theirs?.format === "xml"; // the server merges all others
  return { stable, theirs, mine, merged: mergeable && hasNoKeys ? mergeTexts(base, myText, theirText) : undefined };
}

/** An entry of the draft that cannot be merged with what has been published since, with the ways to settle that. */
export function ConflictCard({ change }: { change: DraftChange }) {
  const scope = useScope();
  const { kind, name, stamp, inKeys, authors } = change;
  const conflict = useQuery({
    queryKey: ["conflict", scope.name, scope.revision, change],
    queryFn: () => readConflict(scope.name, change),
  });
  const settle = useAction({ mutationFn: (way: () => Promise<unknown>) => way() });

  const keep = (side: "mine" | "theirs", revision: number) =>
    settle.mutate(() => settleDraft(scope.name, { kind, name, keep: side, revision }));
  const save = (text: string, base: number) =>
    settle.mutate(() => saveDraft(scope.name, { changes: [{ kind, name, text }], base, stamp }));

  return (
    <Section title={t("conflict", { name: spellName(name) })}>
      <Loaded query={conflict}>
        {({ stable, theirs, mine, merged }) => (
          <>
            <Notice tone="bad">
              {t("conflictHint", { base: change.base, stable })} {adviceOn(change, merged !== undefined)}
            </Notice>
            <Title order={3} fz="sm">
              {authors ? t("changeBy", { authors: authors.map(nameOfActor).join(", ") }) : t("theirChange")}
            </Title>
            <DiffList entries={theirs ? [theirs] : []} />
            <Title order={3} fz="sm">
              {t("yourChange")}
            </Title>
            <DiffList entries={mine ? [mine] : []} />
            <ProblemAlert error={settle.error} />
            <Group gap="xs">
              {merged !== undefined && <Button onClick={() => save(merged, stable)}>{t("merge")}</Button>}
              <LinkButton variant="default" to={entryUrl(scope.name, change)}>
                {t("editMine")}
              </LinkButton>
              <Button variant="default" onClick={() => keep("mine", stable)}>
                {t(inKeys ? "keepMyValues" : "keepMine")}
              </Button>
              <Button variant="default" onClick={() => keep("theirs", stable)}>
                {t(inKeys ? "takeTheirValues" : "takeTheirs")}
              </Button>
            </Group>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function adviceOn({ inKeys, keys }: DraftChange, mergeable: boolean) {
  if (keys) return t("bothChangeKeys", { keys: keys.slice(0, 10).join(", ") + (keys.length > 10 ? ", …" : "") });
  if (inKeys) return t("bothChangeASecretKey");
  return t(mergeable ? "canMerge" : "cannotMerge");
}
