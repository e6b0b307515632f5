import type { Rollout } from "@/api/schema";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

const tones = { running: "info", paused: "warn", waiting: "warn", promoted: "good", aborted: "bad" } as const;

export const isUnderWay = (rollout: Rollout | undefined) => rollout !== undefined && !rollout.endedAt;

/** It has ended since it failed or someone stopped it, and not since its time was over. */
export const wasTurnedBack = (rollout: Rollout | undefined) => rollout?.state === "aborted" && !rollout.expired;

export function RolloutTag({ rollout }: { rollout: Rollout }) {
  if (rollout.expired) return <Tag>{t("expired")}</Tag>;
  const place = { stage: rollout.stage + 1, stages: rollout.plan.stages.length };
  return <Tag tone={tones[rollout.state]}>{t(`state-${rollout.state}`, place)}</Tag>;
}
