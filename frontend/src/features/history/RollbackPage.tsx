import { useQuery } from "@tanstack/react-query";
import { Navigate } from "react-router";
import { rollBack } from "@/api/publish";
import { diffQuery, releaseQuery } from "@/api/queries";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { say } from "@/lib/phrases";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ScopeDiff } from "@/ui/ScopeDiff";
import { Section } from "@/ui/Section";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { type Secrets, SecretsChoice, useMustChoose } from "./SecretsChoice";
import { t } from "./strings";

/** Previews a rollback to ?revision=N, or with ?undo=N to the release that was stable before N. */
export default function RollbackPage() {
  const scope = useScope();
  const [params, update] = useUrlState();
  const [mustChoose, noticeChoice] = useMustChoose();
  const revision = Number(params.get("revision"));
  const withSecrets = params.has("secrets");
  const keepSecrets = !withSecrets && params.has("keepSecrets");
  if (!revision) return <Undo revision={Number(params.get("undo")) || scope.revision} />;
  const undone = Number(params.get("undo"));
  const body = { revision, withSecrets, keepSecrets, keepInherited: params.has("own"), base: scope.revision };
  const choose = (chosen: Secrets) =>
    update({ secrets: Number(chosen === "restore"), keepSecrets: Number(chosen === "keep") }, { replace: true });
  return (
    <>
      <Section title={t("rollbackTitle", { revision })} hint={t("rollbackHint", { revision })}>
        {undone > 0 && undone < scope.revision && (
          <Notice tone="warn">{t("undoesLater", { undone, stable: scope.revision })}</Notice>
        )}
        <FailedBefore revision={revision} />
        {scope.parents.length > 0 && (
          <UrlCheckbox param="own" label={t("keepInherited")} description={t("keepInheritedHint")} />
        )}
        {mustChoose || keepSecrets ? (
          <SecretsChoice value={withSecrets ? "restore" : keepSecrets ? "keep" : undefined} onChange={choose} />
        ) : (
          <UrlCheckbox param="secrets" label={t("withSecrets")} description={t("withSecretsHint")} />
        )}
      </Section>
      {scope.candidate && <ForCanaries from={scope.candidate} to={revision} />}
      <PublishFlow
        subject={body}
        rollback
        verb={t("rollBackEnv", { env: scope.env, revision })}
        keptAs={`choices for the rollback of ${scope.name} to ${revision}`}
        send={({ dryRun, focus, message, review, amend, emergency, candidate }) =>
          rollBack(scope.name, { ...body, dryRun, focus, message, review, amend, emergency, candidate }).catch(
            noticeChoice,
          )
        }
      />
    </>
  );
}

function FailedBefore({ revision }: { revision: number }) {
  const scope = useScope();
  const probation = useQuery(releaseQuery(scope.name, revision)).data?.probation;
  return (
    (probation?.state === "undone" || probation?.state === "alarm") && (
      <Notice tone="warn" title={t("failedBefore", { revision })}>
        {say(probation.reasonPhrase, probation.reason)}
      </Notice>
    )
  );
}

/** A publish is previewed against the stable release, which the instances in a rollout do not run. */
function ForCanaries({ from, to }: { from: number; to: number }) {
  const scope = useScope();
  return (
    <Section title={t("forCanaries", { revision: from })} hint={t("endsRollout", { revision: from })}>
      <ScopeDiff scope={scope.name} query={{ from, to }} />
    </Section>
  );
}

function Undo({ revision }: { revision: number }) {
  const scope = useScope();
  const diff = useQuery(diffQuery(scope.name, { to: revision }));
  return (
    <Loaded query={diff}>
      {({ from }) =>
        from ? (
          <Navigate replace to={scopeUrl(scope.name, "rollback", { revision: from, undo: revision })} />
        ) : (
          <Empty title={t("nothingEarlier")} />
        )
      }
    </Loaded>
  );
}
