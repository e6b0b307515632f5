import { Radio, Stack } from "@mantine/core";
import { useState } from "react";
import { problemOf } from "@/api/client";
import { partOf } from "@/lib/phrases";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export type Secrets = "restore" | "keep" | undefined;

const says = (error: Error | null, ...codes: string[]) => partOf(problemOf(error)?.phrase, ...codes) !== undefined;

/** Whether a rollback is refused because it can do something only if it restores the secrets too. */
export const needsSecrets = (error: Error | null) =>
  says(error, "secrets-hold-rollback", "only-secrets-differ", "secret-deleted-since");

/** Learns from a refusal that secrets belong with what is taken back, and remembers that once the user has chosen. */
export function useMustChoose() {
  const [mustChoose, setMustChoose] = useState(false);
  function notice(error: Error): never {
    if (says(error, "secrets-belong", "parent-comes-whole", "rollback-parts-pair")) setMustChoose(true);
    throw error;
  }
  return [mustChoose, notice] as const;
}

export function SecretsChoice({ value, onChange }: { value: Secrets; onChange: (value: Secrets) => void }) {
  return (
    <Notice tone="warn">
      <Radio.Group
        label={t("secretsBelong")}
        value={value ?? ""}
        onChange={(chosen) => onChange(chosen === "restore" ? "restore" : "keep")}
      >
        <Stack gap="xs" mt="xs">
          <Radio value="restore" label={t("withOldSecrets")} description={t("mayHaveLeaked")} />
          <Radio value="keep" label={t("keepSecrets")} description={t("keepSecretsHint")} />
        </Stack>
      </Radio.Group>
    </Notice>
  );
}
