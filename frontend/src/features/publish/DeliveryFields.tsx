import { Group, Radio } from "@mantine/core";
import type { Plan } from "@/api/schema";
import { describePlan } from "@/features/rollouts/describePlan";
import { PlanEditor } from "@/features/rollouts/PlanEditor";
import { StagePreview, type StagesQuery } from "@/features/rollouts/StagePreview";
import { useScope } from "@/lib/useScope";
import { Notice } from "@/ui/Notice";
import type { Delivery } from "./choices";
import { t } from "./strings";

interface Props {
  value: Delivery;
  /** What "In stages" starts from. */
  offered: Plan;
  /** An emergency skips default plans. */
  emergency: boolean;
  stagesQuery?: StagesQuery;
  onChange: (value: Delivery) => void;
}

export function DeliveryFields({ value, offered, emergency, stagesQuery, onChange }: Props) {
  const scope = useScope();
  const { name, env, children, hiddenChildren } = scope;
  if (children.length > 0 || hiddenChildren) {
    return <Notice tone="plain">{t(emergency ? "parentInEmergency" : "parentTakesNoStages")}</Notice>;
  }
  const defaultPlan = emergency ? undefined : scope.defaultPlan;
  const choices: Record<string, Delivery> = {
    default: {},
    atOnce: { atOnce: true },
    staged: { plan: offered },
  };
  const plan = value.atOnce ? undefined : (value.plan ?? defaultPlan);
  return (
    <>
      <Radio.Group
        label={t("delivery")}
        value={value.plan ? "staged" : plan ? "default" : "atOnce"}
        onChange={(choice) => onChange(choices[choice] ?? {})}
      >
        <Group mt={6}>
          {defaultPlan && <Radio value="default" label={t("defaultPlan", { env, plan: describePlan(defaultPlan) })} />}
          <Radio value="atOnce" label={t("atOnce")} />
          <Radio value="staged" label={t("inStages")} />
        </Group>
      </Radio.Group>
      {value.plan && <PlanEditor value={value.plan} onChange={(edited) => onChange({ plan: edited })} />}
      {plan && <StagePreview scope={name} stages={plan.stages} query={stagesQuery} />}
    </>
  );
}
