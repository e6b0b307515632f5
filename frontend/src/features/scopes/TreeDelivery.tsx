import { Group, Radio } from "@mantine/core";
import type { Delivery } from "@/features/publish/choices";
import { PlanEditor } from "@/features/rollouts/PlanEditor";
import { usualPlan } from "@/features/rollouts/plans";
import { t } from "./strings";

const choices: Record<string, Delivery> = { default: {}, atOnce: { atOnce: true }, staged: { plan: usualPlan } };

/** How the releases of several scopes go out. */
export function TreeDelivery({ value, onChange }: { value: Delivery; onChange: (value: Delivery) => void }) {
  return (
    <>
      <Radio.Group
        label={t("delivery")}
        value={value.plan ? "staged" : value.atOnce ? "atOnce" : "default"}
        onChange={(choice) => onChange(choices[choice] ?? {})}
      >
        <Group mt={6}>
          <Radio value="default" label={t("byDefaultPlans")} />
          <Radio value="atOnce" label={t("atOnce")} />
          <Radio value="staged" label={t("inStages")} />
        </Group>
      </Radio.Group>
      {value.plan && <PlanEditor value={value.plan} onChange={(plan) => onChange({ plan })} />}
    </>
  );
}
