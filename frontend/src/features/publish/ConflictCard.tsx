import { Button, Group, Title } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { discardDraft, saveDraft } from "@/api/drafts";
import { getDiff } from "@/api/queries";
import type { Diff, DraftChange } from "@/api/schema";
import { entryUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DiffList } from "@/ui/DiffList";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { t } from "./strings";

/** One entry of a diff, with the whole texts that a merge needs. */
async function readEntry(scope: string, change: DraftChange, draft: boolean) {
  const query = { from: change.base || -1, own: true, draft };
  const entryIn = ({ entries }: Diff) => entries.find((one) => spellRef(one) === spellRef(change));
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
  return { stable, theirs, mine, merged: mergeable ? mergeTexts(base, myText, theirText) : undefined };
}

/** An entry of the draft that someone has published since, with the ways to settle that. */
export function ConflictCard({ change }: { change: DraftChange }) {
  const scope = useScope();
  const { kind, name, stamp } = change;
  const conflict = useQuery({
    queryKey: ["conflict", scope.name, scope.revision, change],
    queryFn: () => readConflict(scope.name, change),
  });
  const settle = useMutation({ mutationFn: (way: () => Promise<unknown>) => way() });

  async function keep(base: number, text?: string) {
    if (change.change !== "deleted") return saveDraft(scope.name, { changes: [{ kind, name, text }], base, stamp });
    await discardDraft(scope.name, change);
    return saveDraft(scope.name, { changes: [{ kind, name, delete: true }], base });
  }

  return (
    <Section title={t("conflict", { name })}>
      <Loaded query={conflict}>
        {({ stable, theirs, mine, merged }) => (
          <>
            <Notice tone="bad">
              {t("conflictHint", { base: change.base, stable })} {t(merged === undefined ? "cannotMerge" : "canMerge")}
            </Notice>
            <Title order={3} fz="sm">
              {t("theirChange")}
            </Title>
            <DiffList entries={theirs ? [theirs] : []} />
            <Title order={3} fz="sm">
              {t("yourChange")}
            </Title>
            <DiffList entries={mine ? [mine] : []} />
            <ProblemAlert error={settle.error} />
            <Group gap="xs">
              {merged !== undefined && (
                <Button onClick={() => settle.mutate(() => keep(stable, merged))}>{t("merge")}</Button>
              )}
              <LinkButton variant="default" to={entryUrl(scope.name, change)}>
                {t("editMine")}
              </LinkButton>
              <Button variant="default" onClick={() => settle.mutate(() => keep(stable))}>
                {t("keepMine")}
              </Button>
              <Button variant="default" onClick={() => settle.mutate(() => discardDraft(scope.name, change))}>
                {t("takeTheirs")}
              </Button>
            </Group>
          </>
        )}
      </Loaded>
    </Section>
  );
}
