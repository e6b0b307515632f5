// Where a publish goes, for what stands at its button.
import { Text } from "@mantine/core";
import { pathOf } from "@/api/client";
import type { ScopeOutcome } from "@/api/schema";
import { listSome } from "@/lib/text";
import { envTone } from "@/ui/envs";
import { t } from "./strings";

/** The live instances that get something else than before. */
export const countInstances = (outcomes: ScopeOutcome[]) =>
  outcomes.reduce((sum, { instances, affected }) => sum + (affected ?? instances), 0);

/** For the button that publishes: every env that it touches, and red if one of them is production. */
export function destinationOf(outcomes: ScopeOutcome[]) {
  const envs = [...new Set(outcomes.map(({ scope }) => pathOf(scope).env))];
  return {
    env: listSome(envs, 3),
    color: envs.some((env) => envTone(env) === "bad") ? "red" : undefined,
  };
}

export function Reach({ outcomes }: { outcomes: ScopeOutcome[] }) {
  const count = countInstances(outcomes);
  const spared = outcomes.reduce((sum, { instances }) => sum + instances, 0) - count;
  return (
    <Text size="sm" fw={600}>
      {outcomes.length > 1 ? t("reachScopes", { count, scopes: outcomes.length }) : t("reach", { count })}
      {spared > 0 && t("spared", { count: spared })}
    </Text>
  );
}
