import { Button, Group, Stack, Text } from "@mantine/core";
import { api, call } from "@/api/client";
import type { Review, ReviewNote } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { nameOfActor } from "@/lib/actors";
import { say } from "@/lib/phrases";
import { reviewUrl } from "@/lib/urls";
import { useHasPassed } from "@/lib/useHasPassed";
import { LinkButton, TextLink } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { ScopeName } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const tones = {
  open: "warn",
  approved: "info",
  published: "good",
  scheduled: "info",
  rejected: "bad",
  withdrawn: "plain",
} as const;
const scopesShown = 3;

export const describeRejection = ({ author, text }: ReviewNote) =>
  text ? t("rejectedBecause", { author, text }) : t("rejectedBy", { author });

function StateTag({ review: { state, blocked, unchecked, at } }: { review: Review }) {
  const due = useHasPassed(at);
  if (blocked?.code === "in_rollout") return <Tag tone="warn">{t("waitsForRollout")}</Tag>;
  if (blocked) return <Tag tone="bad">{t("cannotBePublished")}</Tag>;
  if (unchecked) return <Tag>{t("unchecked")}</Tag>;
  if (state === "scheduled" && due) return <Tag tone={tones[state]}>{t("due")}</Tag>;
  return <Tag tone={tones[state]}>{t(`state-${state}`)}</Tag>;
}

export function RequestTags({ review }: { review: Review }) {
  return (
    <>
      <StateTag review={review} />
      {review.rollback && <Tag tone="warn">{t("rollback")}</Tag>}
    </>
  );
}

function verbOf({ state, waitsForCaller, backWithCaller, unchecked }: Review) {
  if (backWithCaller) return t("seeWhy");
  if (!waitsForCaller || unchecked) return t("view");
  return t(state === "open" ? "reviewIt" : "publishIt");
}

export function RequestRow({ review }: { review: Review }) {
  const { id, scopes, message, rejection, blocked, previous, next, waitsForCaller, backWithCaller } = review;
  const dismiss = useAction({
    mutationFn: () => call(api.POST("/api/v1/reviews/{id}", { params: { path: { id } }, body: { action: "dismiss" } })),
  });
  const attempt = (other: number, text: string) => (
    <>
      {" · "}
      <TextLink to={reviewUrl(other)} inherit underline="always">
        {text}
      </TextLink>
    </>
  );
  return (
    <Group component="article" aria-label={t("request", { id })} justify="space-between" gap="xs" fz="sm">
      <Stack gap={2} flex="1 1 260px" className="wrap">
        <Group gap="xs">
          {scopes.slice(0, scopesShown).map((scope) => (
            <ScopeName key={scope} scope={scope} />
          ))}
          {scopes.length > scopesShown && `+${scopes.length - scopesShown}`}
          <TextLink to={reviewUrl(id)} size="sm" fw={700}>
            #{id}
          </TextLink>
          {message && <span className="wrap">{message}</span>}
          <RequestTags review={review} />
        </Group>
        <Text size="xs" c="dimmed">
          {nameOfActor(review.author)} · <Time at={review.createdAt} />
          {previous && attempt(previous, t("follows", { id: previous }))}
          {next && attempt(next, t("triedAgain", { id: next }))}
        </Text>
        {(rejection || blocked) && (
          <Text size="xs" data-tone={blocked?.code === "in_rollout" ? "warn" : "bad"} className="ink" lineClamp={2}>
            {rejection ? describeRejection(rejection) : say(blocked?.phrase, blocked?.detail)}
          </Text>
        )}
        <ProblemAlert error={dismiss.error} />
      </Stack>
      <Group gap="xs">
        <LinkButton to={reviewUrl(id)} variant={waitsForCaller || backWithCaller ? "filled" : "default"} size="xs">
          {verbOf(review)}
        </LinkButton>
        {rejection && backWithCaller && (
          <Button variant="default" size="xs" loading={dismiss.isPending} onClick={() => dismiss.mutate()}>
            {t("dismiss")}
          </Button>
        )}
      </Group>
    </Group>
  );
}
