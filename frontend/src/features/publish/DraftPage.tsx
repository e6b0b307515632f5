import { Group, Paper } from "@mantine/core";
import { useIsMutating, useQuery } from "@tanstack/react-query";
import { discardDraft } from "@/api/drafts";
import { publish } from "@/api/publish";
import { draftQuery, queryClient } from "@/api/queries";
import { inquiries } from "@/api/receipts";
import type { Draft, PublishRequest } from "@/api/schema";
import { autosaveKey, unsaved } from "@/api/unsaved";
import { useSignal } from "@/lib/signal";
import { entryUrl, scopeUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { spellName } from "@/ui/EntryName";
import { Fresh } from "@/ui/Fresh";
import { Loaded, Loading } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { ScopeDiff } from "@/ui/ScopeDiff";
import { Section } from "@/ui/Section";
import { ConflictCard } from "./ConflictCard";
import { PublishFlow } from "./PublishFlow";
import { t } from "./strings";
import { TakenFrom } from "./TakenFrom";

export default function DraftPage() {
  const scope = useScope();
  const draft = useQuery({ ...draftQuery(scope.name), refetchOnMount: "always" });
  const saving = useIsMutating({ mutationKey: autosaveKey }) > 0;
  if (saving || !draft.isFetchedAfterMount) return <Loading />;
  return (
    <>
      {unsaved.in(scope.name).map((typed) => (
        <Notice key={spellRef(typed)} tone="warn" title={t("unsavedText")}>
          <TextLink to={entryUrl(scope.name, typed)} size="sm" underline="always">
            {spellName(typed.name)}
          </TextLink>
        </Notice>
      ))}
      <Loaded query={draft}>{(loaded) => <DraftPreview draft={loaded} />}</Loaded>
    </>
  );
}

function DraftPreview({ draft }: { draft: Draft }) {
  const scope = useScope();
  const conflicts = draft.changes.filter((change) => change.conflict);
  const inquiring = useSignal(inquiries) > 0;
  const inheriting = draft.changes.flatMap(({ name, inherits }) =>
    inherits ? t("inheritsAgain", { name: spellName(name), scope: inherits }) : [],
  );

  const send = (options: PublishRequest) =>
    publish(scope.name, { draft: draft.stamp, ...options }).catch((error: unknown) => {
      // The draft may have come into conflict, or have been saved elsewhere, since it was read.
      queryClient.invalidateQueries(draftQuery(scope.name));
      throw error;
    });

  if (draft.changes.length === 0) {
    if (inquiring) return <Loading />; // a publish whose answer was lost may be why
    return (
      <Paper>
        <Empty title={t("emptyDraft")} hint={t("emptyDraftHint")}>
          <LinkButton to={scopeUrl(scope.name)}>{t("toEntries")}</LinkButton>
        </Empty>
      </Paper>
    );
  }
  return (
    <>
      {draft.source && <TakenFrom scope={scope.name} source={draft.source} />}
      {conflicts.map((change) => (
        <ConflictCard key={spellRef(change)} change={change} />
      ))}
      {inheriting.length > 0 && <Notice tone="info">{inheriting.join("\n")}</Notice>}
      {conflicts.length === 0 && (
        <PublishFlow
          subject={draft.stamp}
          start={draft.source}
          send={send}
          timed
          merges
          keptAs={`choices for the draft ${draft.id} of ${scope.name}`}
          whenRefused={<DraftDiff />}
        />
      )}
      <Group>
        <AskButton
          title={t("discardDraft")}
          verb={t("discard")}
          button={{ size: "sm", children: t("discardDraft") }}
          action={() => discardDraft(scope.name)}
        >
          <Fresh query={draftQuery(scope.name)} unknown={t("discardDraftUnknown")}>
            {({ changes }) => t("discardDraftHint", { count: changes.length })}
          </Fresh>
        </AskButton>
      </Group>
    </>
  );
}

function DraftDiff() {
  const scope = useScope();
  return (
    <Section title={t("yourDraft")}>
      <ScopeDiff scope={scope.name} query={{ draft: true, own: true }} />
    </Section>
  );
}
