import { Anchor, Button, Group, Paper } from "@mantine/core";
import { useIsMutating, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { amending, autosaveKey, discardDraft, unsaved } from "@/api/drafts";
import { diffQuery, draftQuery, publish } from "@/api/queries";
import type { Draft } from "@/api/schema";
import { entryUrl, scopeUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { DiffList } from "@/ui/DiffList";
import { Empty } from "@/ui/Empty";
import { Loaded, Loading } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { Section } from "@/ui/Section";
import { ConflictCard } from "./ConflictCard";
import { PublishFlow } from "./PublishFlow";
import { t } from "./strings";

export default function ReviewPage() {
  const scope = useScope();
  const draft = useQuery({ ...draftQuery(scope.name), refetchOnMount: "always" });
  const saving = useIsMutating({ mutationKey: autosaveKey }) > 0;
  if (saving || !draft.isFetchedAfterMount) return <Loading />;
  return (
    <>
      {unsaved.in(scope.name).map((typed) => (
        <Notice key={spellRef(typed)} tone="warn" title={t("unsavedText")}>
          <Anchor component={Link} to={entryUrl(scope.name, typed)} size="sm" underline="always">
            {typed.name}
          </Anchor>
        </Notice>
      ))}
      <Loaded query={draft}>{(loaded) => <Review draft={loaded} />}</Loaded>
    </>
  );
}

function Review({ draft }: { draft: Draft }) {
  const scope = useScope();
  const [discarding, setDiscarding] = useState(false);
  const conflicts = draft.changes.filter((change) => change.conflict);
  if (draft.changes.length === 0) {
    return (
      <Paper>
        <Empty title={t("emptyDraft")} hint={t("emptyDraftHint")}>
          <Button component={Link} to={scopeUrl(scope.name)}>
            {t("toEntries")}
          </Button>
        </Empty>
      </Paper>
    );
  }
  return (
    <>
      {conflicts.map((change) => (
        <ConflictCard key={spellRef(change)} change={change} />
      ))}
      {conflicts.length === 0 && (
        <PublishFlow
          subject={draft.stamp}
          start={amending.get(scope.name)}
          send={async (options) => {
            const outcome = await publish(scope.name, { draft: draft.stamp, ...options });
            if (!options.dryRun) amending.forget(scope.name);
            return outcome;
          }}
          timed
          whenRefused={<DraftDiff />}
        />
      )}
      <Group>
        <Button variant="default" onClick={() => setDiscarding(true)}>
          {t("discardDraft")}
        </Button>
      </Group>
      {discarding && (
        <ActionDialog
          title={t("discardDraft")}
          verb={t("discard")}
          danger
          action={() => discardDraft(scope.name)}
          onClose={() => setDiscarding(false)}
        >
          {t("discardDraftHint", { count: draft.changes.length })}
        </ActionDialog>
      )}
    </>
  );
}

function DraftDiff() {
  const scope = useScope();
  const diff = useQuery(diffQuery(scope.name, { draft: true, own: true }));
  return (
    <Section title={t("yourDraft")}>
      <Loaded query={diff}>{({ entries }) => <DiffList entries={entries} />}</Loaded>
    </Section>
  );
}
