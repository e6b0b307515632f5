import { Group, Stack, Text } from "@mantine/core";
import type { Progress } from "@/api/schema";
import { formatDuration } from "@/lib/format";
import { t } from "./strings";

/** The share of the fleet that had applied a release, from its publish until the last answer. */
export function ShareChart({ progress: { appliedMillis, elapsedMillis, applied, live } }: { progress: Progress }) {
  if (live < 2 || elapsedMillis === 0) return null;
  const height = (answers: number) => 100 - (((100 * answers) / appliedMillis.length) * applied) / live;
  const steps = appliedMillis.map((millis, earlier) => {
    const x = (millis / elapsedMillis) * 96;
    return `${x},${height(earlier)} ${x},${height(earlier + 1)}`;
  });
  const line = `0,100 ${steps.join(" ")} 100,${height(appliedMillis.length)}`;
  return (
    <Stack gap={2} w={260} flex="none">
      <Text size="xs" c="dimmed" lh={1}>
        100%
      </Text>
      <svg className="share-chart" data-tone="good" viewBox="0 0 100 100" preserveAspectRatio="none" role="img">
        <title>{t("shareOverTime")}</title>
        <line x2={100} />
        <polygon points={`${line} 100,100`} />
        <polyline points={line} />
      </svg>
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {t("shareOverTime")}
        </Text>
        <Text size="xs" c="dimmed">
          {formatDuration(Math.max(0.1, elapsedMillis / 1000))}
        </Text>
      </Group>
    </Stack>
  );
}
