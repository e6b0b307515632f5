import { Autocomplete, Button, Group, Input, Paper, SimpleGrid, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, call } from "@/api/client";
import { scopesQuery } from "@/api/queries";
import { useAction } from "@/api/useAction";
import { reviewUrl, scopeUrl, useUrlState } from "@/lib/urls";
import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { PageHeader } from "@/ui/PageHeader";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { ScopeSelect } from "@/ui/ScopeSelect";
import { t } from "./strings";

const placeholders = { app: "shop", version: "default", env: "prod" };

export default function NewScopePage() {
  const navigate = useNavigate();
  const [params] = useUrlState();
  const scopes = useQuery(scopesQuery).data ?? [];
  const given = (name: string) => params.get(name) ?? "";
  const [parts, setParts] = useState({ app: given("app"), version: given("version"), env: given("env") });
  const [copyFrom, setCopyFrom] = useState(params.get("copy"));
  const name = [parts.app.trim(), parts.version.trim() || "default", parts.env.trim()].join("/");
  const create = useAction({
    mutationFn: () => call(api.POST("/api/v1/scopes", { body: { name, copyFrom: copyFrom ?? undefined } })),
    onSuccess: (created) =>
      navigate(created.review ? reviewUrl(created.review) : scopeUrl(created.name), { replace: true }),
  });
  return (
    <>
      <PageHeader title={t("create")} hint={t("hint")} />
      <Paper p="md" maw={760}>
        <Form onSubmit={create.mutate}>
          <Stack>
            <Field name="name">
              <Input.Wrapper inputWrapperOrder={["error", "input"]}>
                <SimpleGrid cols={{ base: 1, sm: 3 }}>
                  {(["app", "version", "env"] as const).map((part) => (
                    <Autocomplete
                      key={part}
                      label={t(part)}
                      placeholder={placeholders[part]}
                      required={part !== "version"}
                      limit={8}
                      data={[...new Set(scopes.map((scope) => scope[part]))]}
                      value={parts[part]}
                      onChange={(value) => setParts({ ...parts, [part]: value })}
                    />
                  ))}
                </SimpleGrid>
              </Input.Wrapper>
            </Field>
            {scopes.length > 0 && (
              <ScopeSelect
                label={t("copyFrom")}
                description={t("copyHint")}
                clearable
                value={copyFrom}
                onChange={setCopyFrom}
              />
            )}
            <ProblemAlert error={create.error} />
            <Group>
              <Button type="submit" loading={create.isPending}>
                {t("createVerb")}
              </Button>
            </Group>
          </Stack>
        </Form>
      </Paper>
    </>
  );
}
