import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Release } from "@/api/schema";
import { ProbationTag } from "@/features/rollouts/ProbationTag";
import { RolloutTag, wasTurnedBack } from "@/features/rollouts/RolloutTag";
import { creditOf } from "@/lib/actors";
import { say } from "@/lib/phrases";
import { reviewUrl, scopeUrl } from "@/lib/urls";
import { nameInRef } from "@/ui/EntryName";
import { TextLink } from "@/ui/links";
import { ScopeName } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const namesShown = 4;

export const spellRevisions = (revisions: number[]) => revisions.map((revision) => `r${revision}`).join(", ");

function spellEntries(refs: string[], total = refs.length) {
  const names = refs.slice(0, namesShown).map(nameInRef).join(", ");
  return total > namesShown ? t("andMore", { names, count: total - namesShown }) : names;
}

interface Props {
  release: Release;
  /** Names the scope, for lists that span several. */
  withScope?: boolean;
  stable?: boolean;
  /** Buttons. */
  children?: ReactNode;
}

export function ReleaseRow({ release, withScope, stable, children }: Props) {
  const { scope, revision, message, changed, changedCount, rollout, rollbackOf, cause, review, emergency } = release;
  const { probation, undoes } = release;
  const failed = wasTurnedBack(rollout) ? rollout : probation;
  const failure = say(failed?.reasonPhrase, failed?.reason);
  const entries = spellEntries(changed, changedCount);
  return (
    <Group component="article" aria-label={`${scope} r${revision}`} justify="space-between" gap="xs" fz="sm">
      <Stack gap={2} flex="1 1 260px" className="wrap">
        <Group gap="xs">
          {withScope && <ScopeName scope={scope} />}
          <TextLink to={scopeUrl(scope, "diff", { to: revision })} size="sm" fw={700}>
            r{revision}
          </TextLink>
          {undoes && <Tag tone="warn">{t("undoOf", { revisions: spellRevisions(undoes) })}</Tag>}
          {message && !undoes && <span className="wrap">{message}</span>}
          {stable && <Tag tone="good">{t("stable")}</Tag>}
          {release.pruned && <Tag>{t("pruned")}</Tag>}
          {rollbackOf && <Tag tone="warn">{t("rollbackOf", { revision: rollbackOf })}</Tag>}
          {emergency && <Tag tone="bad">{t("emergency")}</Tag>}
          {release.purged && <Tag>{t("purged", { names: spellEntries(release.purged) })}</Tag>}
          {rollout && <RolloutTag rollout={rollout} />}
          {probation && <ProbationTag probation={probation} />}
        </Group>
        {undoes && <span>{message}</span>}
        <Text size="xs" c="dimmed">
          {creditOf(release)} · <Time at={release.createdAt} />
          {entries && ` · ${entries}`}
          {cause && ` · ${t("causedBy", { cause })}`}
          {review && (
            <>
              {" · "}
              <TextLink to={reviewUrl(review)} inherit underline="always">
                {t("request", { id: review })}
              </TextLink>
            </>
          )}
        </Text>
        {emergency && <Text size="xs">{t("withoutReview", { reason: emergency })}</Text>}
        {failure && (
          <Text size="xs" data-tone="bad" className="ink" lineClamp={3}>
            {failure}
          </Text>
        )}
      </Stack>
      {children && <Group gap="xs">{children}</Group>}
    </Group>
  );
}
