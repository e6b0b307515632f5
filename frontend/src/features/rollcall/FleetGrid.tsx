import { Group, Stack, Text } from "@mantine/core";
import { IconArrowDown, IconCheck, IconUnlink, IconX } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { instancesQuery } from "@/api/queries";
import type { Instance, Progress } from "@/api/schema";
import { formatNumber } from "@/lib/format";
import { useUrlState } from "@/lib/urls";
import { isReader } from "./InstanceTags";
import { isTakenBack } from "./progress";
import { t } from "./strings";

/** Up to so many instances, each has a square with its name. A larger fleet is drawn from its counts. */
const mostNamed = 200;
const mostSquares = 600;

const standings = ["applied", "fetched", "rejected", "stranded", "pending", "onStable", "cut_off"] as const;
const tones = {
  applied: "good",
  fetched: "info",
  rejected: "bad",
  stranded: "bad",
  pending: "warn",
  onStable: "plain",
  cut_off: "bad",
} as const;

type Standing = (typeof standings)[number];

interface Square {
  standing: Standing;
  instance?: string;
}

function tally(progress: Progress): Record<Standing, number> {
  const { live, offered, applied, fetched, rejected, returned, stranded, cutOff } = progress;
  if (isTakenBack(progress)) {
    const pending = Math.max(0, live - returned - stranded);
    return { applied: 0, fetched: 0, rejected: 0, stranded, pending, onStable: returned, cut_off: cutOff };
  }
  const pending = offered - applied - fetched - rejected;
  return { applied, fetched, rejected, stranded: 0, pending, onStable: Math.max(0, live - offered), cut_off: cutOff };
}

function standingOf(instance: Instance, progress: Progress): Standing {
  const { release } = progress;
  if (isTakenBack(progress)) {
    if (instance.revision === release.revision || progress.strandedIds.includes(instance.id)) return "stranded";
    if (instance.state === "rejected") return "stranded";
    return instance.state === "pending" ? "pending" : "onStable";
  }
  if (instance.target < release.revision) return "onStable";
  if (instance.state === "fetched") return "fetched";
  if (instance.revision >= release.revision) return "applied";
  return instance.state === "rejected" ? "rejected" : "pending";
}

export function FleetGrid({ progress }: { progress: Progress }) {
  const [, update] = useUrlState();
  const counts = tally(progress);
  const size = progress.live + progress.cutOff;
  const named = size <= mostNamed;
  const query = instancesQuery(progress.release.scope, { state: "live", limit: mostNamed });
  const instances = useQuery({
    ...query,
    queryKey: [...query.queryKey, Object.values(counts).join()],
    enabled: named,
    placeholderData: keepPreviousData,
    gcTime: 0,
  }).data?.instances;
  const perSquare = Math.ceil(size / mostSquares);
  const cutOffIds = (progress.cutOffs ?? []).flatMap((group) =>
    Array.from({ length: named ? group.count : 0 }, (_, at) => group.instances[at]),
  );
  const squares: Square[] =
    named && instances
      ? instances
          .filter((instance) => !isReader(instance) || instance.revision >= progress.release.revision)
          .toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }))
          .map((instance): Square => ({ standing: standingOf(instance, progress), instance: instance.id }))
          .concat(cutOffIds.map((instance) => ({ standing: "cut_off", instance })))
      : // Rounding up keeps one rejection among thousands in sight. Named squares are blank until they are known.
        standings.flatMap((standing) =>
          Array.from({ length: Math.ceil(counts[standing] / perSquare) }, () => ({
            standing: named ? "onStable" : standing,
          })),
        );
  const label = (standing: Standing) => t(`state-${standing}`);
  const legend = standings
    .filter((standing) => counts[standing] > 0)
    .map((standing) => ({
      standing,
      text: `${formatNumber(counts[standing])} ${label(standing)}`,
    }));

  return (
    <Stack gap="xs" flex={1}>
      <div
        className="fleet"
        role="img"
        aria-label={t("fleet", { counts: legend.map(({ text }) => text).join(", ") })}
        style={{ "--cell": size <= 100 ? "30px" : named ? "22px" : "12px" } as object}
      >
        {[...squares.entries()].map(([position, { standing, instance }]) => (
          // The table below leads to the same instances by keyboard.
          <span
            key={position}
            data-tone={tones[standing]}
            title={instance && `${instance}: ${label(standing)}`}
            style={{ cursor: instance && "pointer" }}
            onPointerUp={() => instance && update({ instance })}
          >
            {named && standing === "applied" && <IconCheck stroke={3} />}
            {named && standing === "fetched" && <IconArrowDown stroke={3} />}
            {tones[standing] === "bad" && (standing === "cut_off" ? <IconUnlink stroke={2.5} /> : <IconX stroke={3} />)}
          </span>
        ))}
      </div>
      <Group gap="md" aria-hidden>
        {legend.map(({ standing, text }) => (
          <Text key={standing} size="xs" c="dimmed">
            <span className="swatch" data-tone={tones[standing]} />
            {text}
          </Text>
        ))}
        {perSquare > 1 && (
          <Text size="xs" c="dimmed">
            {t("perSquare", { size: perSquare })}
          </Text>
        )}
      </Group>
    </Stack>
  );
}
