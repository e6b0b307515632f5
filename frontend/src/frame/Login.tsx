import { Button, Container, Group, Paper, PasswordInput, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { problemOf } from "@/api/client";
import { logIn } from "@/api/session";
import { useAction } from "@/api/useAction";
import { useFields } from "@/lib/useFields";
import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import logo from "./logo.svg";
import { Preferences } from "./Preferences";
import { SingleSignOn } from "./SingleSignOn";
import { t } from "./strings";

export function LoginPage() {
  useDocumentTitle(`${t("logIn")} · Rollcall`);
  return (
    <Container component="main" size={420} pt="14vh">
      <Group justify="space-between" mb="md">
        <Group gap="sm">
          <img src={logo} alt="" width={36} height={36} />
          <Title>Rollcall</Title>
        </Group>
        <Preferences />
      </Group>
      <Paper p="lg">
        <Stack>
          <SingleSignOn />
          <LoginForm hint={t("firstLogin")} username="" />
        </Stack>
      </Paper>
    </Container>
  );
}

export function LoginForm({ hint, username }: { hint: string; username: string }) {
  const { values: credentials, typed } = useFields({ username, password: "" });
  const login = useAction({ mutationFn: logIn });
  return (
    <Form onSubmit={() => login.mutate(credentials)}>
      <Stack>
        <Field name="username">
          <TextInput
            label={t("username")}
            autoComplete="username"
            autoCapitalize="none"
            autoFocus={!username}
            required
            {...typed("username")}
          />
        </Field>
        <Field name="password">
          <PasswordInput
            label={t("password")}
            autoComplete="current-password"
            data-autofocus
            required
            {...typed("password")}
          />
        </Field>
        {problemOf(login.error)?.code === "unauthorized" ? (
          <Notice tone="bad">{t("wrongLogin")}</Notice>
        ) : (
          <ProblemAlert error={login.error} />
        )}
        <Button type="submit" loading={login.isPending}>
          {t("logIn")}
        </Button>
        <Text size="sm" c="dimmed">
          {hint}
        </Text>
      </Stack>
    </Form>
  );
}
