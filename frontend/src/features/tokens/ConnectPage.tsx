import { Button, Group, Loader, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { entriesQuery, instancesQuery } from "@/api/queries";
import type { NewToken } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { InstanceTags } from "@/features/rollcall/InstanceTags";
import { scopeUrl } from "@/lib/urls";
import { useKept } from "@/lib/useKept";
import { useScope } from "@/lib/useScope";
import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { Snippets } from "./Snippets";
import { t } from "./strings";

const formatsWithoutKeys = ["xml", "text", "binary"];

export default function ConnectPage() {
  const scope = useScope();
  const [name, setName] = useState(`${scope.app}-${scope.env}`);
  const [token, setToken] = useKept<NewToken>(`token of ${scope.name}`);
  const create = useAction({
    mutationFn: () => call(api.POST("/api/v1/tokens", { body: { name, role: "client", scopes: [scope.name] } })),
    onSuccess: setToken,
  });
  const entries = useQuery(entriesQuery(scope.name, {})).data?.entries;
  const file = entries?.find(({ format }) => format && !formatsWithoutKeys.includes(format))?.name;
  const roll = useQuery(instancesQuery(scope.name, { state: "live", limit: 5 })).data;
  const toRollCall = (
    <LinkButton to={scopeUrl(scope.name, "rollcall")} variant="default" size="xs">
      {t("toRollCall")}
    </LinkButton>
  );
  return (
    <>
      {!scope.revision && <Notice tone="warn">{t("publishFirst")}</Notice>}
      <Section title={t("step1")} hint={t("step1Hint", { scope: scope.name })}>
        {token ? (
          <Notice tone="good">
            {t("tokenInCommand", { name: token.name })}
            <Group>
              <Button variant="default" size="xs" onClick={() => setToken(undefined)}>
                {t("hideToken")}
              </Button>
            </Group>
          </Notice>
        ) : !scope.mayReveal ? (
          <Notice tone="plain">{t("askForToken")}</Notice>
        ) : (
          <Form onSubmit={create.mutate}>
            <Group align="flex-end" gap="xs">
              <Field name="name">
                <TextInput
                  label={t("tokenName")}
                  required
                  value={name}
                  onChange={(event) => setName(event.target.value)}
                />
              </Field>
              <Button type="submit" loading={create.isPending}>
                {t("createToken")}
              </Button>
            </Group>
            <ProblemAlert error={create.error} />
          </Form>
        )}
      </Section>
      <Section title={t("step2")} hint={t("step2Hint")}>
        <Snippets scope={scope.name} token={token?.secret ?? "YOUR_TOKEN"} file={file} />
      </Section>
      <Section title={t("step3")} actions={toRollCall}>
        <Group gap="xs" role="status">
          {roll?.total ? (
            <strong>{t("connected", { count: roll.total })}</strong>
          ) : (
            <>
              <Loader size="xs" /> {t("waitingForFirst")}
            </>
          )}
        </Group>
        {roll?.instances.map((instance) => (
          <Group key={`${instance.token} ${instance.id}`} gap="xs">
            <span className="wrap">{instance.id}</span>
            <InstanceTags instance={instance} />
          </Group>
        ))}
      </Section>
    </>
  );
}
