import { Group } from "@mantine/core";
import type { Instance } from "@/api/schema";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

const tones = {
  applied: "good",
  fetched: "info",
  pending: "warn",
  rejected: "bad",
  cut_off: "bad",
  gone: "plain",
} as const;

export function InstanceTags({ instance }: { instance: Instance }) {
  return (
    <Group gap={4}>
      <Tag tone={instance.dismissed ? "plain" : tones[instance.state]}>{t(`state-${instance.state}`)}</Tag>
      {instance.dismissed && <Tag>{t("state-dismissed")}</Tag>}
      {instance.outdated && <Tag tone="warn">{t("state-outdated")}</Tag>}
      {instance.lagging && <Tag tone="warn">{t("state-lagging")}</Tag>}
      {instance.drift && <Tag tone="warn">{t("state-drifted")}</Tag>}
      {instance.unhealthy && <Tag tone="bad">{t("state-unhealthy")}</Tag>}
      {instance.lastCrash && <Tag tone="bad">{t("state-crashed")}</Tag>}
      {instance.oldTokenUntil && <Tag tone="warn">{t("state-old-token")}</Tag>}
      {instance.missesOverrides && <Tag tone="warn">{t("state-misses-overrides")}</Tag>}
      {instance.noSignals && <Tag>{t("noSignals")}</Tag>}
      {instance.fromCache && <Tag tone="warn">{t("fromCache")}</Tag>}
    </Group>
  );
}

/** A reader fetches, and then neither watches nor answers. */
export const isReader = ({ state, watch }: Instance) => state === "fetched" && watch === "once";

export const spellRevision = (revision: number) => (revision ? `r${revision}` : "–");

export const spellLabels = ({ labels }: Instance) =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");
