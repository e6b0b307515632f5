import { Group } from "@mantine/core";
import type { DraftSource } from "@/api/schema";
import { scheduleUrl } from "@/features/rollouts/schedules";
import { formatDuration, formatTime } from "@/lib/format";
import { reviewUrl } from "@/lib/urls";
import { TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

/** Says where a draft comes from, and so why its publish form is filled in. */
export function TakenFrom({ scope, source }: { scope: string; source: DraftSource }) {
  const { schedules = [], reviews = [], at, revertAfterSeconds } = source;
  const links = [
    ...schedules.map((id) => ({ to: scheduleUrl(scope, id), label: t("fromSchedule", { id }) })),
    ...reviews.map((id) => ({ to: reviewUrl(id), label: t("fromRequest", { id }) })),
  ];
  return (
    <Notice tone="info">
      <Group gap="xs">
        <strong>{t("takenFrom")}</strong>
        {links.map(({ to, label }) => (
          <TextLink key={to} to={to} size="sm" underline="always">
            {label}
          </TextLink>
        ))}
      </Group>
      <span>{t(links.length > 1 ? "termsOfSeveral" : "termsOfSource")}</span>
      {at && <span>{t("sourceTime", { time: formatTime(at) })}</span>}
      {revertAfterSeconds && <span>{t("sourceRevert", { duration: formatDuration(revertAfterSeconds) })}</span>}
    </Notice>
  );
}
