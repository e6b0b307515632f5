import { Button, Group, PasswordInput, Stack } from "@mantine/core";
import { api, call } from "@/api/client";
import { session } from "@/api/session";
import { useAction } from "@/api/useAction";
import { useSignal } from "@/lib/signal";
import { useFields } from "@/lib/useFields";
import { Empty } from "@/ui/Empty";
import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { GrantTable } from "./GrantTable";
import { t } from "./strings";

export default function AccountPage() {
  const user = useSignal(session);
  if (!user) return null;
  return (
    <>
      <PageHeader title={user.name}>
        <LinkButton to="/tokens" variant="default">
          {t("tokens")}
        </LinkButton>
      </PageHeader>
      <Section title={t("yourRoles")}>
        {user.grants.length ? (
          <GrantTable grants={user.grants} />
        ) : (
          <Empty title={t("noRole")} hint={t("noRoleHint")} />
        )}
      </Section>
      <Section title={t("password")} hint={t(user.password ? "changeHint" : "ssoHasNoPassword")}>
        {user.password && <PasswordForm username={user.user} />}
      </Section>
    </>
  );
}

function PasswordForm({ username }: { username: string }) {
  const { values: form, typed, reset } = useFields({ current: "", new: "", again: "" });
  const change = useAction({
    mutationFn: () => call(api.PUT("/api/v1/session/password", { body: { current: form.current, new: form.new } })),
    onSuccess: reset,
  });
  return (
    <Form onSubmit={change.mutate}>
      <Stack maw={400} gap="sm">
        {/* Tells a password manager whose password this is. */}
        <input hidden readOnly autoComplete="username" value={username} />
        {(["current", "new", "again"] as const).map((field) => (
          <Field key={field} name={field}>
            <PasswordInput
              label={t(`password-${field}`)}
              description={field === "new" && t("shortest")}
              autoComplete={field === "current" ? "current-password" : "new-password"}
              required
              error={field === "again" && !form.new.startsWith(form.again) && t("differ")}
              {...typed(field)}
            />
          </Field>
        ))}
        <ProblemAlert error={change.error} />
        {change.isSuccess && <Notice tone="good">{t("changed")}</Notice>}
        <Group>
          <Button type="submit" disabled={form.new !== form.again} loading={change.isPending}>
            {t("change")}
          </Button>
        </Group>
      </Stack>
    </Form>
  );
}
