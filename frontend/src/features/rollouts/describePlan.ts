import type { Plan } from "@/api/schema";
import { formatDuration } from "@/lib/format";
import { t } from "./strings";

/** What a plan says besides its stages. */
export const describeRules = ({ bakeSeconds, manual, tolerance, maxApplying }: Plan) =>
  [
    bakeSeconds && t("bakes", { time: formatDuration(bakeSeconds) }),
    manual && t("byHand"),
    tolerance && t("tolerates", { count: tolerance }),
    maxApplying && t("atATime", { count: maxApplying }),
  ]
    .filter(Boolean)
    .join(" · ");

export const describePlan = (plan: Plan) => [plan.stages.join(" → "), describeRules(plan)].filter(Boolean).join(" · ");
