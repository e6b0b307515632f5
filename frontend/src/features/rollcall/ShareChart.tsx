import { Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Progress } from "@/api/schema";
import { formatDuration } from "@/lib/format";
import { t } from "./strings";

interface Sample {
  seconds: number;
  share: number;
}

function sampleOf({ state, applied, live, elapsedMillis, release }: Progress): Sample {
  const measured = applied > 0 && state !== "aborted";
  const millis = measured ? elapsedMillis : Date.parse(release.rollout?.endedAt ?? "") - Date.parse(release.createdAt);
  return { seconds: (millis || 0) / 1000, share: applied / live };
}

/** The share applied over time, from the answers that this page has seen. It needs to have seen the share change. */
export function ShareChart({ progress }: { progress: Progress }) {
  const [seen, setSeen] = useState<Sample[]>([]);
  const current = sampleOf(progress);
  if (seen.at(-1)?.share !== current.share) setSeen([...seen, current]);
  const end = Math.max(...seen.map(({ seconds }) => seconds));
  if (seen.length < 2 || end === 0) return null;

  let [x, y] = [0, 100];
  const steps = seen.map(({ seconds, share }) => {
    x = Math.max(x, (seconds / end) * 96);
    const corner = `${x},${y}`;
    y = 100 - share * 100;
    return `${corner} ${x},${y}`;
  });
  const line = `0,100 ${steps.join(" ")} 100,${y}`;
  return (
    <Stack gap={2} w={260} flex="none">
      <svg className="share-chart" data-tone="good" viewBox="0 0 100 100" preserveAspectRatio="none" role="img">
        <title>{t("shareOverTime")}</title>
        <polygon points={`${line} 100,100`} />
        <polyline points={line} />
      </svg>
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {t("shareOverTime")}
        </Text>
        <Text size="xs" c="dimmed">
          {formatDuration(end)}
        </Text>
      </Group>
    </Stack>
  );
}
