import { Radio, Stack } from "@mantine/core";
import { useState } from "react";
import { problemOf } from "@/api/client";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export type Secrets = "restore" | "keep" | undefined;

/** A rollback's refusal names the flags by which it could go ahead. */
export const namesFlag = (error: Error | null, flag: string) => problemOf(error)?.detail.includes(flag) ?? false;

/** Learns from a refusal that secrets belong with what is taken back, and remembers that once the user has chosen. */
export function useMustChoose() {
  const [mustChoose, setMustChoose] = useState(false);
  function notice(error: Error): never {
    if (namesFlag(error, "--keep-secrets")) setMustChoose(true);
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
