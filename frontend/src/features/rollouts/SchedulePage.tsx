import { Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate, useParams } from "react-router";
import { api, call, pathOf } from "@/api/client";
import { poll } from "@/api/queries";
import type { ScheduleDetail } from "@/api/schema";
import { OutcomePreview } from "@/features/publish/OutcomePreview";
import { Blocked } from "@/features/reviews/Blocked";
import { JoinsDraft } from "@/features/reviews/JoinsDraft";
import { creditOf } from "@/lib/actors";
import { formatDuration, formatTime } from "@/lib/format";
import { say } from "@/lib/phrases";
import { reviewUrl, scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { AskButton } from "@/ui/AskButton";
import { nameInRef } from "@/ui/EntryName";
import { Facts } from "@/ui/Facts";
import { Loaded } from "@/ui/Loaded";
import { TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { describePlan, describeProbationTime } from "./describePlan";
import { CancelButton } from "./ScheduleRow";
import { labelOf, toneOf } from "./schedules";
import { t } from "./strings";

export default function SchedulePage() {
  const scope = useScope();
  const id = Number(useParams().id);
  const path = { ...pathOf(scope.name), id };
  const read = (focus?: string) =>
    call(api.GET("/api/v1/scopes/{app}/{version}/{env}/schedules/{id}", { params: { path, query: { focus } } }));
  const shown = useQuery({
    queryKey: ["schedule", scope.name, id],
    queryFn: () => read(),
    refetchInterval: poll.costly,
  });
  return (
    <Loaded query={shown}>
      {(schedule) => (
        <>
          <Summary schedule={schedule} />
          {schedule.blocked && <Blocked title={t("wouldFail")} hint={t("wouldFailHint")} problem={schedule.blocked} />}
          {schedule.asMade && schedule.outcome.scopes.length > 0 && <Notice tone="plain">{t("asMade")}</Notice>}
          <OutcomePreview
            outcome={schedule.outcome}
            source={{
              key: ["schedule", scope.name, id, schedule.asMade, schedule.outcome.scopes[0]?.revision],
              read: async (focus) => (await read(focus)).outcome,
              refresh: shown.refetch,
            }}
          />
        </>
      )}
    </Loaded>
  );
}

/** The plan that its author gave, or else the env's default, as far as that is known. */
const planOf = ({ plan, atOnce, asMade, state, outcome }: ScheduleDetail) =>
  plan ?? (!atOnce && state === "waiting" && !asMade ? outcome.scopes[0]?.plan : undefined);

function deliveryOf(schedule: ScheduleDetail) {
  const plan = planOf(schedule);
  if (!plan) return t(schedule.atOnce ? "atOnce" : "byAnyDefaultPlan");
  // The probation has a row of its own.
  const described = describePlan({ ...plan, probationSeconds: undefined });
  return schedule.plan ? described : t("byDefaultPlan", { plan: described });
}

/** A row's label, such as "publishes", needs the time that follows it there. */
function stateOf(schedule: ScheduleDetail) {
  const { blocked, state, error, kind } = schedule;
  if (blocked) return t("waitsToFail");
  return state === "waiting" && !error && kind !== "catch_up" ? t("waitsForItsTime") : labelOf(schedule);
}

const requestLink = (id: number | undefined) =>
  id && (
    <TextLink to={reviewUrl(id)} size="sm">
      {t("request", { id })}
    </TextLink>
  );

function Summary({ schedule }: { schedule: ScheduleDetail }) {
  const { id, scope, at, message, entries, error, revertAfterSeconds, actions, outcome } = schedule;
  const diffLink = (revision: number | undefined) =>
    revision && (
      <TextLink to={scopeUrl(scope, "diff", { to: revision })} size="sm">
        r{revision}
      </TextLink>
    );
  const buttons = (
    <Group gap="xs">
      {actions.includes("draft") && <TakeBackButton schedule={schedule} />}
      {actions.includes("cancel") && <CancelButton schedule={schedule} />}
    </Group>
  );
  return (
    <Section title={t("scheduleNumber", { id })} actions={buttons}>
      <Facts
        facts={[
          [
            t("factState"),
            <Tag key="state" tone={schedule.blocked ? "bad" : toneOf(schedule)}>
              {stateOf(schedule)}
            </Tag>,
          ],
          [t("factError"), say(schedule.errorPhrase, error)],
          [t("factMessage"), message && <strong>{message}</strong>],
          [t("factAuthor"), creditOf(schedule)],
          [t("factAt"), schedule.kind !== "catch_up" && formatTime(at)],
          [t("factEntries"), outcome.scopes.length === 0 && entries.map(nameInRef).join(", ")],
          [t("factDelivery"), deliveryOf(schedule)],
          [t("probation"), describeProbationTime(schedule.probationSeconds ?? planOf(schedule)?.probationSeconds)],
          [t("factRevertsAfter"), revertAfterSeconds && formatDuration(revertAfterSeconds)],
          [t("factReverts"), diffLink(schedule.reverts)],
          [t("factApproval"), requestLink(schedule.review)],
          [t("factBecame"), requestLink(schedule.handedTo) || diffLink(schedule.revision)],
        ]}
      />
    </Section>
  );
}

function TakeBackButton({ schedule }: { schedule: ScheduleDetail }) {
  const { id, scope, kind, state } = schedule;
  const navigate = useNavigate();
  const params = { path: { ...pathOf(scope), id } };
  const openDraft = () => navigate(scopeUrl(scope));
  return (
    <AskButton
      title={t("scheduleNumber", { id })}
      verb={t("takeBack")}
      danger={state === "waiting"}
      button={{ children: `${t("takeBack")}…` }}
      action={() =>
        call(api.POST("/api/v1/scopes/{app}/{version}/{env}/schedules/{id}/draft", { params })).then(openDraft)
      }
      onLate={openDraft}
    >
      <span>{t("takeBackHint")}</span>
      {state === "waiting" && <strong>{t(kind === "revert" ? "takeBackKeeps" : "takeBackCancels")}</strong>}
      <JoinsDraft scope={scope} />
    </AskButton>
  );
}
