import { Group, Stack, Text } from "@mantine/core";
import type { Review } from "@/api/schema";
import { reviewUrl } from "@/lib/urls";
import { LinkButton, TextLink } from "@/ui/links";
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

export function RequestTags({ review }: { review: Review }) {
  return (
    <>
      <Tag tone={tones[review.state]}>{t(`state-${review.state}`)}</Tag>
      {review.rollback && <Tag tone="warn">{t("rollback")}</Tag>}
    </>
  );
}

export function RequestRow({ review }: { review: Review }) {
  const { id, scopes, message, state } = review;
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
          {review.author} · <Time at={review.createdAt} />
        </Text>
      </Stack>
      <LinkButton to={reviewUrl(id)} variant={review.waitsForCaller ? "filled" : "default"} size="xs">
        {t(!review.waitsForCaller ? "view" : state === "open" ? "reviewIt" : "publishIt")}
      </LinkButton>
    </Group>
  );
}
