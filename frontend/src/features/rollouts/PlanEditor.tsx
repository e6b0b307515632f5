import { Checkbox, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Plan } from "@/api/schema";
import { Field } from "@/ui/Field";
import { usualBakeSeconds } from "./plans";
import { t } from "./strings";

const numbers = [
  { field: "bakeSeconds", step: "any", unset: String(usualBakeSeconds) },
  { field: "tolerance", step: "1", unset: "0" },
  { field: "timeoutSeconds", step: "any", unset: "120" },
  { field: "maxApplying", step: "1", unset: "∞" },
  { field: "probationSeconds", step: "any", unset: undefined },
] as const;

/** An empty field leaves its number to the server, which is not the same as 0. */
const numberIn = (text: string) => (text === "" ? undefined : Number(text));

/** Edits a plan. It reads `value` when it opens, and reports each change. */
export function PlanEditor({ value, onChange }: { value: Plan; onChange: (plan: Plan) => void }) {
  const [start] = useState(value);
  const stagesIn = (text: string) => text.split(/[,，]/).flatMap((stage) => stage.trim() || []);
  return (
    <Stack gap="sm">
      <Field name="stages">
        <TextInput
          label={t("stages")}
          description={t("stagesHint")}
          classNames={{ input: "mono" }}
          required
          defaultValue={start.stages.join(", ")}
          onChange={(event) => onChange({ ...value, stages: stagesIn(event.target.value) })}
        />
      </Field>
      <SimpleGrid type="container" cols={{ base: 2, "560px": 3, "900px": 5 }} style={{ alignItems: "end" }}>
        {numbers.map(({ field, step, unset }) => (
          <Field key={field} name={field} unit="second">
            <TextInput
              type="number"
              min={0}
              step={step}
              label={t(field)}
              placeholder={unset ?? t("unsetProbation")}
              defaultValue={start[field]}
              onChange={(event) => onChange({ ...value, [field]: numberIn(event.target.value) })}
            />
          </Field>
        ))}
      </SimpleGrid>
      <Checkbox
        label={t("manual")}
        checked={value.manual ?? false}
        onChange={(event) => onChange({ ...value, manual: event.target.checked })}
      />
      <Checkbox
        label={t("requireVerdict")}
        checked={value.requireVerdict ?? false}
        onChange={(event) => onChange({ ...value, requireVerdict: event.target.checked })}
      />
    </Stack>
  );
}
