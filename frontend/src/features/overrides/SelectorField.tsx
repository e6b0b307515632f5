import { Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { planPreviewQuery } from "@/features/rollouts/plans";
import { looksLikeSelector } from "@/lib/overrides";
import { listSome } from "@/lib/text";
import { useScope } from "@/lib/useScope";
import { Field } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export function SelectorField({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  return (
    <Field name="for">
      <TextInput
        label={t("selector")}
        description={t("selectorHint")}
        required
        data-autofocus
        autoComplete="off"
        maxLength={200}
        classNames={{ input: "mono" }}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}

/** Says whom a selector matches now. A stage takes the same selectors, so its preview can tell. */
export function Matching({ selector }: { selector: string }) {
  const [settled] = useDebouncedValue(selector, 300);
  const preview = useQuery({ ...planPreviewQuery(useScope().name, [settled]), enabled: looksLikeSelector(settled) });
  const stage = settled === selector ? preview.data?.stages[0] : undefined;
  return (
    <Text size="sm" mih="1lh" className="wrap" aria-live="polite">
      {stage?.adds === 0 && t("matchesNobody")}
      {stage && stage.adds > 0 && t("matching", { count: stage.adds, ids: listSome(stage.instances) })}
    </Text>
  );
}

export const ClaimsNotice = () => <Notice tone="plain">{t("claims")}</Notice>;
