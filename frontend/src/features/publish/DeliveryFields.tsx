import { Group, Radio } from "@mantine/core";
import type { PublishRequest } from "@/api/schema";
import { describePlan } from "@/features/rollouts/describePlan";
import { PlanEditor, usualPlan } from "@/features/rollouts/PlanEditor";
import { StagePreview } from "@/features/rollouts/StagePreview";
import { useScope } from "@/lib/useScope";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export type Delivery = Pick<PublishRequest, "plan" | "atOnce">;

export function DeliveryFields({ value, onChange }: { value: Delivery; onChange: (value: Delivery) => void }) {
  const { name, env, defaultPlan, children, hiddenChildren } = useScope();
  if (children.length > 0 || hiddenChildren) return <Notice tone="plain">{t("parentTakesNoStages")}</Notice>;
  const choices: Record<string, Delivery> = {
    default: {},
    atOnce: { atOnce: true },
    staged: { plan: defaultPlan ?? usualPlan },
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
      {plan && <StagePreview scope={name} stages={plan.stages} />}
    </>
  );
}
