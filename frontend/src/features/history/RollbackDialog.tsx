import { Checkbox } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { changedIn, rollBack } from "@/api/publish";
import { queryClient, scopeQuery } from "@/api/queries";
import type { Outcome, Probation } from "@/api/schema";
import { Missed } from "@/features/cutoff/Missed";
import { LossCheckbox } from "@/features/publish/LossCheckbox";
import { Reach } from "@/features/publish/reach";
import { type PassageChoice, usePassage } from "@/features/reviews/usePassage";
import { listSome } from "@/lib/text";
import { reviewUrl, scopeUrl } from "@/lib/urls";
import { ActionDialog } from "@/ui/ActionDialog";
import { DiffList } from "@/ui/DiffList";
import { nameInRef, spellName } from "@/ui/EntryName";
import { Findings } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { needsSecrets, type Secrets, SecretsChoice, useMustChoose } from "./SecretsChoice";
import { t } from "./strings";

const notYetKnown: Outcome = { scopes: [], warnings: [] };

/** Answers an alarm with a rollback to the revision that the server picks. */
export default function RollbackDialog({ alarm, onClose }: { alarm: Probation; onClose: () => void }) {
  const { scope, revision, rollbackTo } = alarm;
  const navigate = useNavigate();
  const [secrets, setSecrets] = useState<Secrets>();
  const [mustChoose, noticeChoice] = useMustChoose();
  const withSecrets = secrets === "restore";
  const choice = { withSecrets, keepSecrets: secrets === "keep" };
  const [passage, setPassage] = useState<PassageChoice>({ reason: "" });
  const preview = useQuery({
    queryKey: ["rollbackPreview", scope, revision, rollbackTo, choice],
    async queryFn() {
      // The base and the candidate keep it from taking back what someone publishes after this preview.
      const { revision: stable, candidate = 0 } = await queryClient.fetchQuery(scopeQuery(scope));
      const body = { ...choice, revision: rollbackTo, base: rollbackTo ? stable : revision, candidate };
      return { body, outcome: await rollBack(scope, { ...body, dryRun: true }).catch(noticeChoice) };
    },
    staleTime: "static",
    gcTime: 0,
  });
  const outcome = preview.data?.outcome ?? notYetKnown;
  const review = usePassage(outcome, passage, setPassage);
  const changed = changedIn(outcome);
  const aborted = outcome.scopes[0]?.aborted;
  const kept = outcome.keptSecrets ?? [];
  const deleted = outcome.stayDeleted ?? [];
  const current = kept.filter((ref) => !deleted.includes(ref));
  const secretsNeeded = needsSecrets(preview.error);
  const aboutSecrets = alarm.exempt === "secret" || kept.length > 0 || secretsNeeded || withSecrets;

  async function send() {
    const done = await rollBack(scope, { ...preview.data?.body, ...review.passage });
    const stable = done.scopes[0]?.revision;
    navigate(done.review ? reviewUrl(done.review) : scopeUrl(scope, "rollcall", { revision: stable }));
  }

  function effects() {
    if (changed.length === 0) return aborted ? t("abortsFirst", { aborted, revision }) : t("nothingToRollBack");
    return (
      <>
        <Changes outcome={outcome} />
        {rollbackTo && <Notice tone="warn">{t("takesLaterAlong", { revision })}</Notice>}
        <Reach outcomes={changed} />
        <Missed outcomes={changed} />
        {review.fields}
        <LossCheckbox outcomes={changed} />
      </>
    );
  }

  return (
    <ActionDialog
      title={t("alarmRollbackTitle", { scope, revision })}
      verb={(changed.length > 0 && review.verb) || t("rollBack")}
      danger={!review.verb}
      disabled={changed.length === 0 && !aborted}
      size="xl"
      action={send}
      onClose={onClose}
    >
      {mustChoose && <SecretsChoice value={secrets} onChange={setSecrets} />}
      {aboutSecrets && !mustChoose && (
        <Notice tone="warn" title={t("mayHaveLeaked")}>
          <Checkbox
            label={t("withOldSecrets")}
            checked={withSecrets}
            onChange={() => setSecrets(withSecrets ? undefined : "restore")}
          />
          {current.length > 0 && <div>{t("secretsStay", { names: listSome(current.map(nameInRef)) })}</div>}
          {deleted.length > 0 && <div>{t("secretsStayDeleted", { names: listSome(deleted.map(nameInRef)) })}</div>}
        </Notice>
      )}
      {secretsNeeded ? t("secretsNeeded") : <Loaded query={preview}>{effects}</Loaded>}
    </ActionDialog>
  );
}

function Changes({ outcome: { scopes, warnings } }: { outcome: Outcome }) {
  const [open, setOpen] = useState(false);
  const { diff = [], rollbackOf: revision = 0 } = scopes[0] ?? {};
  return (
    <>
      <div>{t("rollbackHint", { revision })}</div>
      {diff.length > 0 && (
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary style={{ cursor: "pointer" }}>
            {t("whatChanges", { names: listSome(diff.map(({ name }) => spellName(name))) })}
          </summary>
          {open && <DiffList entries={diff} />}
        </details>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn">
          <Findings findings={warnings} />
        </Notice>
      )}
    </>
  );
}
