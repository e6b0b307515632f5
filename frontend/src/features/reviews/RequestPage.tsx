import { Group, Paper } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { api, call, pathOf } from "@/api/client";
import { changedIn } from "@/api/publish";
import { poll } from "@/api/queries";
import type { ReviewDetail } from "@/api/schema";
import { Forecast } from "@/features/publish/Forecast";
import { OutcomePreview } from "@/features/publish/OutcomePreview";
import { describePlan } from "@/features/rollouts/describePlan";
import { scheduleUrl } from "@/features/rollouts/schedules";
import { nameOfActor } from "@/lib/actors";
import { formatDuration, formatTime } from "@/lib/format";
import { reviewUrl, scopeUrl } from "@/lib/urls";
import { hasPassed, useHasPassed } from "@/lib/useHasPassed";
import { envTone } from "@/ui/envs";
import { Facts } from "@/ui/Facts";
import { Loaded } from "@/ui/Loaded";
import { TextLink } from "@/ui/links";
import { PageHeader } from "@/ui/PageHeader";
import { usePaged } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { Time } from "@/ui/Time";
import { Blocked } from "./Blocked";
import { Decision } from "./Decision";
import { Discussion } from "./Discussion";
import { describeRejection, RequestTags } from "./RequestRow";
import { t } from "./strings";

const getReview = (id: number, focus?: string) =>
  call(api.GET("/api/v1/reviews/{id}", { params: { path: { id }, query: { focus } } }));

export default function RequestPage() {
  const id = Number(useParams().id);
  const request = useQuery({
    queryKey: ["review", id],
    queryFn: () => getReview(id),
    // Each read rehearses the publish, which holds up other writes. That of a scheduled request does not.
    refetchInterval: ({ state: { data } }) =>
      data?.state === "scheduled" && hasPassed(data.at) ? poll.live : poll.costly,
    // A stamp from an earlier visit must not count as seen.
    gcTime: 0,
  });
  return (
    <Loaded query={request}>
      {(review) => (
        <>
          <PageHeader title={t("request", { id })} />
          <Summary review={review} />
          {review.blocked && (
            <Blocked
              title={t("blocked")}
              hint={review.blocked.code === "in_rollout" ? undefined : t("blockedHint")}
              problem={review.blocked}
            />
          )}
          <OutcomePreview
            outcome={review.outcome}
            source={{
              // The stamp outlasts refreshes, comments and approvals, so fetched texts do too.
              key: ["review", id, review.stamp || review.state],
              read: async (focus) => (await getReview(id, focus)).outcome,
              refresh: request.refetch,
            }}
          />
          <Discussion review={review}>{review.actions.length > 0 && <Decision key={id} review={review} />}</Discussion>
        </>
      )}
    </Loaded>
  );
}

function ScopeList({ scopes }: { scopes: string[] }) {
  const [shown, pager] = usePaged(scopes, 10);
  return (
    <>
      <Group gap="xs">
        {shown.map((scope) => (
          <ScopeName key={scope} scope={scope} />
        ))}
      </Group>
      {pager}
    </>
  );
}

const scopeList = (scopes: string[]) => scopes.length > 0 && <ScopeList scopes={scopes} />;

const requestLink = (id: number | undefined) =>
  id && (
    <TextLink to={reviewUrl(id)} size="sm">
      {t("request", { id })}
    </TextLink>
  );

function Summary({ review }: { review: ReviewDetail }) {
  const { state, scopes, unapproved, at, revertAfterSeconds } = review;
  const [first] = changedIn(review.outcome);
  const due = useHasPassed(at);
  const tones = scopes.map((scope) => envTone(pathOf(scope).env));
  const edge = tones.includes("bad") ? "bad" : tones[0];
  const pending = (state === "open" || state === "approved") && !review.blocked;
  const delivery = (
    <>
      {first?.plan ? describePlan(first.plan) : t("atOnce")}
      <Forecast outcomes={review.outcome.scopes} />
    </>
  );
  const release = state === "published" && first && (
    <TextLink to={scopeUrl(first.scope, "rollcall", { revision: first.revision })} size="sm">
      {t("rollCallOf", { revision: first.revision })}
    </TextLink>
  );
  const previous = review.previous && (
    <>
      {requestLink(review.previous)}
      {review.previousRejection && ` · ${describeRejection(review.previousRejection)}`}
    </>
  );
  return (
    <Paper px="md" py="sm" className="env-edge" data-tone={edge}>
      <Facts
        facts={[
          [
            t("state"),
            <Group key="state" gap="xs">
              <RequestTags review={review} />
              {review.rejection && describeRejection(review.rejection)}
              {pending && state === "open" && !review.waitsForCaller && t("waitsForOthers")}
              {review.schedule && first && (
                <TextLink to={scheduleUrl(first.scope, review.schedule)} size="sm">
                  {t(due ? "toDueSchedule" : "toSchedule")}
                </TextLink>
              )}
            </Group>,
          ],
          [t("nextAttempt"), requestLink(review.next)],
          [t("previousAttempt"), previous],
          [t("why"), review.message && <strong>{review.message}</strong>],
          [t("scopes"), scopeList(scopes)],
          [
            t("askedBy"),
            <>
              {nameOfActor(review.author)} · <Time at={review.createdAt} />
            </>,
          ],
          [t("delivery"), pending ? first && delivery : review.plan && describePlan(review.plan)],
          [t("at"), at && formatTime(at)],
          [t("revertsAfter"), revertAfterSeconds && formatDuration(revertAfterSeconds)],
          [t("unapproved"), pending && unapproved.length < scopes.length && scopeList(unapproved)],
          [t("release"), release],
        ]}
      />
    </Paper>
  );
}
