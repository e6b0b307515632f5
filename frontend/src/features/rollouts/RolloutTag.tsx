import type { Rollout } from "@/api/schema";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

const tones = { running: "info", paused: "warn", waiting: "warn", promoted: "good", aborted: "bad" } as const;

export const isUnderWay = (rollout: Rollout | undefined) => rollout !== undefined && !rollout.endedAt;

export function RolloutTag({ rollout }: { rollout: Rollout }) {
  const place = { stage: rollout.stage + 1, stages: rollout.plan.stages.length };
  return <Tag tone={tones[rollout.state]}>{t(`state-${rollout.state}`, place)}</Tag>;
}
