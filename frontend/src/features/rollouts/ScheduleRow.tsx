import { Group, Stack, Text } from "@mantine/core";
import { api, call, pathOf } from "@/api/client";
import { useMay } from "@/api/rights";
import type { Schedule } from "@/api/schema";
import { creditOf } from "@/lib/actors";
import { formatDuration, formatTime } from "@/lib/format";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { AskButton } from "@/ui/AskButton";
import { nameInRef } from "@/ui/EntryName";
import { LinkButton } from "@/ui/links";
import { ScopeName } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { describeProbationTime } from "./describePlan";
import { isStuck, labelOf, scheduleUrl, toneOf } from "./schedules";
import { t } from "./strings";

export function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const { id, scope, state, at, message, entries, error, plan, revertAfterSeconds, backWithCaller } = schedule;
  const may = useMay();
  const tone = toneOf(schedule);
  const facts = [
    creditOf(schedule),
    formatTime(at),
    entries.map(nameInRef).join(", "),
    plan?.stages.join(" → "),
    revertAfterSeconds && t("revertsLater", { time: formatDuration(revertAfterSeconds) }),
    describeProbationTime(schedule.probationSeconds),
  ];
  const isOpen = state === "waiting" || state === "failed";
  return (
    <Group justify="space-between" gap="xs">
      <Stack gap={2} flex="1 1 240px" className="wrap">
        <Group gap="xs">
          <ScopeName scope={scope} to={scopeUrl(scope, "history")} />
          <Tag tone={tone}>{labelOf(schedule)}</Tag>
          <Time at={at} />
        </Group>
        {message}
        <Text size="xs" c="dimmed">
          {facts.filter(Boolean).join(" · ")}
        </Text>
        {isStuck(schedule) && (
          <span data-tone={tone} className="ink">
            {say(schedule.errorPhrase, error)}
          </span>
        )}
      </Stack>
      <Group gap="xs">
        <LinkButton to={scheduleUrl(scope, id)} variant={backWithCaller ? "filled" : "default"} size="xs">
          {t("seeChanges")}
        </LinkButton>
        {isOpen && (may("publisher", scope) || backWithCaller) && <CancelButton schedule={schedule} />}
      </Group>
    </Group>
  );
}

/** Cancels a schedule that waits, or dismisses one that has failed. */
export function CancelButton({ schedule }: { schedule: Schedule }) {
  const { id, scope, kind, state } = schedule;
  const failed = state === "failed";
  const params = { path: { ...pathOf(scope), id } };
  return (
    <AskButton
      title={scope}
      verb={t(failed ? "dismiss" : `cancel-${kind}`)}
      action={() => call(api.DELETE("/api/v1/scopes/{app}/{version}/{env}/schedules/{id}", { params }))}
    >
      {t(failed ? "dismissHint" : `cancelHint-${kind}`)}
    </AskButton>
  );
}
