import { Button, Group } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { problemOf } from "@/api/client";
import { changedIn } from "@/api/publish";
import { atLeast } from "@/api/rights";
import type { DraftSource, Outcome, PublishRequest } from "@/api/schema";
import { dryRunSource } from "@/api/wholeTexts";
import { scopeUrl } from "@/lib/urls";
import { useIsInGrace } from "@/lib/useHasPassed";
import { useScope } from "@/lib/useScope";
import { Loading } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { needsRole } from "@/ui/Role";
import { useChoices } from "./choices";
import { type Basis, Meanwhile, useMeanwhile } from "./Meanwhile";
import { OutcomePreview } from "./OutcomePreview";
import { PublishForm, type Terms } from "./PublishForm";
import { Refused } from "./Refused";
import { t } from "./strings";
import { type Timing, TimingFields, timingOf } from "./TimingFields";
import { useStaging } from "./useStaging";

type Options = Pick<PublishRequest, "focus" | "candidate"> & Terms & Timing;

interface Props {
  /** Identifies what is published, so that a change of it is previewed anew. */
  subject: unknown;
  send: (options: Options) => Promise<Outcome>;
  /** It can be scheduled, or made temporary. */
  timed?: boolean;
  /** It goes to every instance at once and is never undone, so there is neither to choose. */
  rollback?: boolean;
  verb?: string;
  /** The choices to start from. */
  start?: Partial<DraftSource>;
  /** The name under which the choices outlast the page. */
  keptAs?: string;
  /** The server merges it with what others publish meanwhile, and refuses to overwrite that. */
  merges?: boolean;
  /** The other scopes that it takes content from. */
  sources?: Basis;
  /** Shows in place of a preview that the server refuses. */
  whenRefused?: ReactNode;
}

/** Every publish to the current scope: a dry run's diffs, the choices, and then on to the roll call or the review. */
export function PublishFlow(props: Props) {
  const { subject, send, timed, rollback, verb, start, keptAs, merges, sources, whenRefused } = props;
  const scope = useScope();
  const navigate = useNavigate();
  const choices = useChoices(start, keptAs);
  const timing = timingOf(choices.timing);
  const due = useIsInGrace(timing.at);
  const allowed = atLeast(scope.role, "editor");
  // While the scope's own rollout runs, only an emergency has a preview.
  const [rolloutToEnd, setRolloutToEnd] = useState<number>();
  const urgent = rolloutToEnd !== undefined && rolloutToEnd === scope.candidate;
  const tryOut = (options: Options) => send({ ...options, emergency: urgent ? "preview" : undefined });
  const preview = useQuery({
    queryKey: ["preview", scope.name, scope.revision, scope.candidate, scope.protected, urgent, subject],
    queryFn: () => tryOut({ dryRun: true }),
    enabled: allowed,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
  const staging = useStaging(preview.data?.scopes.find((made) => made.scope === scope.name)?.affected);
  const basis = merges ? {} : { ...sources, [scope.name]: scope.candidate ?? scope.revision };
  const meanwhile = useMeanwhile(basis, preview.isSuccess);
  const unseen = meanwhile.moved.length > 0;

  function sendTerms(terms: Terms) {
    if (terms.dryRun) return send(terms);
    // Either ends a rollout, which must not be one that has started since the preview.
    const endsRollouts = rollback || terms.emergency !== undefined;
    return send({ ...terms, ...timing, candidate: endsRollouts ? (scope.candidate ?? 0) : undefined });
  }

  function follow(outcome: Outcome) {
    const revision = outcome.scopes.find((made) => made.scope === scope.name)?.revision;
    navigate(timing.at ? scopeUrl(scope.name, "history") : scopeUrl(scope.name, "rollcall", { revision }));
  }

  if (!allowed) return <Notice tone="warn">{needsRole("editor")}</Notice>;
  if (preview.error) {
    const mayEndRollout = problemOf(preview.error)?.code === "in_rollout" && atLeast(scope.role, "owner");
    return (
      <>
        <Refused error={preview.error} retry={preview.refetch} scope={scope.name} />
        {mayEndRollout && scope.candidate && (
          <Group>
            <Button variant="default" onClick={() => setRolloutToEnd(scope.candidate)}>
              {t("asEmergency")}
            </Button>
          </Group>
        )}
        {whenRefused}
      </>
    );
  }
  if (!preview.data || !staging) return <Loading />;
  return (
    <>
      {preview.isPlaceholderData ? (
        <Loading />
      ) : (
        <OutcomePreview outcome={preview.data} source={dryRunSource(preview, tryOut)} />
      )}
      {changedIn(preview.data).length > 0 ? (
        <PublishForm
          preview={preview.data}
          previewedAt={preview.dataUpdatedAt}
          choices={choices}
          staging={rollback ? undefined : staging}
          rollback={rollback}
          onlyEmergency={urgent}
          send={sendTerms}
          onPublished={follow}
          verb={(env) => verb ?? t(timing.at && !due ? "scheduleFor" : "publishTo", { env })}
          title={verb}
          scope={scope.name}
          held={preview.isPlaceholderData || unseen}
          notice={unseen && <Meanwhile {...meanwhile} />}
        >
          {timed && <TimingFields form={choices.timing} onChange={(form) => choices.change({ timing: form })} />}
        </PublishForm>
      ) : (
        !preview.isPlaceholderData && <Notice tone="info">{t("nothingChanges")}</Notice>
      )}
    </>
  );
}
