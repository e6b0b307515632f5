import { useQuery } from "@tanstack/react-query";
import type { Plan } from "@/api/schema";
import { planFor, planPreviewQuery } from "@/features/rollouts/plans";
import { useScope } from "@/lib/useScope";
import { envTone } from "@/ui/envs";

/** The smallest production fleet whose publishes start out in stages. */
const fewestForStages = 3;

export interface Staging {
  /** What "In stages" starts from. */
  plan: Plan;
  /** The form starts out on "In stages". */
  suggested: boolean;
}

/**
 * How a publish to the current scope could go in stages, given how many instances it affects if that is not all.
 * It is undefined until the fleet has been counted.
 */
export function useStaging(affected = Infinity): Staging | undefined {
  const { name, env, revision, defaultPlan, children, hiddenChildren } = useScope();
  // Unlike the roll call, this count leaves out the clients that take no part in rollouts.
  const fleet = useQuery({ ...planPreviewQuery(name, ["100%"]), staleTime: "static", gcTime: 0 });
  if (fleet.isPending) return undefined;
  const live = Math.min(fleet.data?.live ?? 0, affected);
  const takesStages = revision > 0 && children.length === 0 && !hiddenChildren;
  const isProductionFleet = envTone(env) === "bad" && live >= fewestForStages;
  return { plan: defaultPlan ?? planFor(live), suggested: takesStages && isProductionFleet && !defaultPlan };
}
