import { Checkbox, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Plan } from "@/api/schema";
import { t } from "./strings";

export const usualPlan: Plan = { stages: ["1", "10%", "100%"], bakeSeconds: 30 };

const numbers = [
  { field: "bakeSeconds", step: "any", unset: "0" },
  { field: "tolerance", step: "1", unset: "0" },
  { field: "timeoutSeconds", step: "any", unset: "120" },
  { field: "maxApplying", step: "1", unset: "∞" },
] as const;

/** Edits a plan. It reads `value` when it opens, and reports each change. */
export function PlanEditor({ value, onChange }: { value: Plan; onChange: (plan: Plan) => void }) {
  const [start] = useState(value);
  const stagesIn = (text: string) => text.split(/[,，]/).flatMap((stage) => stage.trim() || []);
  return (
    <Stack gap="sm">
      <TextInput
        label={t("stages")}
        description={t("stagesHint")}
        classNames={{ input: "mono" }}
        required
        defaultValue={start.stages.join(", ")}
        onChange={(event) => onChange({ ...value, stages: stagesIn(event.target.value) })}
      />
      <SimpleGrid type="container" cols={{ base: 2, "760px": 4 }} style={{ alignItems: "end" }}>
        {numbers.map(({ field, step, unset }) => (
          <TextInput
            key={field}
            type="number"
            min={0}
            step={step}
            label={t(field)}
            placeholder={unset}
            defaultValue={start[field]}
            onChange={(event) => onChange({ ...value, [field]: Number(event.target.value) || undefined })}
          />
        ))}
      </SimpleGrid>
      <Checkbox
        label={t("manual")}
        checked={value.manual ?? false}
        onChange={(event) => onChange({ ...value, manual: event.target.checked })}
      />
    </Stack>
  );
}
