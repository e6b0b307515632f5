import { Radio, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, call } from "@/api/client";
import type { NewToken } from "@/api/schema";
import { ActionDialog } from "@/ui/ActionDialog";
import { t } from "./strings";

const roles = ["client", "monitor", "admin"] as const;

export function TokenDialog({ onCreated, onClose }: { onCreated: (token: NewToken) => void; onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<NewToken["role"]>("client");
  const [patterns, setPatterns] = useState("");
  const [days, setDays] = useState("");

  async function create() {
    const scopes = role === "client" ? patterns.split(/[\s,，]+/).filter(Boolean) : undefined;
    const expiresAt = days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : undefined;
    onCreated(await call(api.POST("/api/v1/tokens", { body: { name: name.trim(), role, scopes, expiresAt } })));
  }

  return (
    <ActionDialog title={t("createToken")} verb={t("create")} action={create} onClose={onClose}>
      <TextInput
        label={t("tokenName")}
        required
        withAsterisk={false}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Radio.Group label={t("role")} value={role} onChange={(chosen) => setRole(chosen as NewToken["role"])}>
        <Stack gap="xs" mt={6}>
          {roles.map((value) => (
            <Radio key={value} value={value} label={t(`role-${value}`)} description={t(`roleHint-${value}`)} />
          ))}
        </Stack>
      </Radio.Group>
      {role === "client" && (
        <TextInput
          label={t("scopes")}
          description={t("patternsHint")}
          required
          withAsterisk={false}
          value={patterns}
          onChange={(event) => setPatterns(event.target.value)}
        />
      )}
      <TextInput
        type="number"
        min={1}
        max={36500}
        label={t("expiresAfter")}
        placeholder={t("never")}
        value={days}
        onChange={(event) => setDays(event.target.value)}
      />
    </ActionDialog>
  );
}
