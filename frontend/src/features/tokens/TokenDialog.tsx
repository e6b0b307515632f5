import { Checkbox, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, call } from "@/api/client";
import { useMay, useMayReveal } from "@/api/rights";
import type { NewToken } from "@/api/schema";
import { wordsIn } from "@/lib/text";
import { useFields } from "@/lib/useFields";
import { ActionDialog } from "@/ui/ActionDialog";
import { Field } from "@/ui/Field";
import { RoleChoice } from "@/ui/Role";
import { t } from "./strings";

type Role = NewToken["role"];

const scopedRoles = ["viewer", "editor", "publisher", "owner"] as const;

export function TokenDialog({ onCreated, onClose }: { onCreated: (token: NewToken) => void; onClose: () => void }) {
  const may = useMay();
  const mayReveal = useMayReveal();
  const roles: Role[] = [
    ...(mayReveal ? (["client"] as const) : []),
    "personal",
    ...scopedRoles.filter((role) => may(role)),
    ...(may("admin") ? (["admin", "monitor"] as const) : []),
  ];
  const [role, setRole] = useState(roles[0] ?? "personal");
  const {
    values: form,
    typed,
    ticked,
  } = useFields({ name: "", patterns: "", days: "", reveal: false, signing: false, key: "" });
  const forPeople = scopedRoles.some((scoped) => scoped === role);
  const scoped = forPeople || role === "client";
  const signing = role === "client" && form.signing;

  async function create() {
    const body = {
      name: form.name.trim(),
      role,
      scopes: scoped ? wordsIn(form.patterns) : undefined,
      reveal: forPeople && form.reveal,
      signing,
      signingSecret: signing ? form.key.trim() : undefined,
      expiresAt: form.days ? new Date(Date.now() + Number(form.days) * 86_400_000).toISOString() : undefined,
    };
    onCreated(await call(api.POST("/api/v1/tokens", { body })));
  }

  return (
    <ActionDialog title={t("createToken")} verb={t("create")} size="lg" action={create} onClose={onClose}>
      <Field name="name">
        <TextInput label={t("tokenName")} required data-autofocus {...typed("name")} />
      </Field>
      <RoleChoice roles={roles} value={role} onChange={setRole} />
      {scoped && (
        <Field name="scopes">
          <TextInput label={t("scopes")} description={t("patternsHint")} required {...typed("patterns")} />
        </Field>
      )}
      {forPeople && mayReveal && <Checkbox label={t("mayReveal")} {...ticked("reveal")} />}
      {role === "client" && <Checkbox label={t("signing")} {...ticked("signing")} />}
      {signing && (
        <Field name="signingSecret">
          <TextInput label={t("existingKey")} autoComplete="off" {...typed("key")} />
        </Field>
      )}
      <Field name="expiresAt">
        <TextInput
          type="number"
          min={1}
          max={36500}
          label={t("expiresAfter")}
          placeholder={t("never")}
          {...typed("days")}
        />
      </Field>
    </ActionDialog>
  );
}
