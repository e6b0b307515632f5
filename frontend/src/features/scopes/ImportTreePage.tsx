import { Button, Group, Paper, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import type { ApplyRequest } from "@/api/schema";
import { LossCheckbox } from "@/features/publish/LossCheckbox";
import { OutcomePreview, Reach } from "@/features/publish/OutcomePreview";
import { ScopesProgress } from "@/features/rollcall/ScopesProgress";
import { Form } from "@/ui/Form";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { usePaged } from "@/ui/Pager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";
import { useZipFields } from "./useZipFields";

const apply = (body: ApplyRequest) => call(api.POST("/api/v1/apply", { body }));

export default function ImportTreePage() {
  const { fields, request, subject } = useZipFields();
  return (
    <>
      <PageHeader title={t("importZip")} hint={t("importTreeHint")} />
      <Paper p="md">
        <Stack>{fields}</Stack>
      </Paper>
      {request && <Import key={subject.join()} request={request} subject={subject} />}
    </>
  );
}

function Import({ request, subject }: { request: ApplyRequest; subject: unknown }) {
  const [message, setMessage] = useState("");
  const preview = useQuery({
    queryKey: ["importPreview", subject],
    queryFn: () => apply({ ...request, dryRun: true }),
    staleTime: "static",
    gcTime: 0,
  });
  const run = useMutation({ mutationFn: () => apply({ ...request, message }) });
  const [imported, pager] = usePaged(run.data?.scopes.map(({ scope }) => scope) ?? []);
  if (run.data) {
    return (
      <>
        <ScopesProgress title={t("imported")} scopes={imported} />
        {pager}
      </>
    );
  }
  return (
    <Loaded query={preview}>
      {(outcome) => {
        const changed = outcome.scopes.filter((scope) => scope.changed || scope.created);
        if (changed.length === 0) return <Notice tone="info">{t("nothingToImport")}</Notice>;
        return (
          <>
            <OutcomePreview outcome={outcome} />
            <Paper p="md">
              <Form onSubmit={run.mutate}>
                <Stack>
                  <TextInput
                    label={t("message")}
                    maxLength={2000}
                    value={message}
                    onChange={(event) => setMessage(event.target.value)}
                  />
                  <LossCheckbox outcomes={changed} />
                  <ProblemAlert error={run.error} />
                  <Group>
                    <Button type="submit" loading={run.isPending}>
                      {t("publishAll", { count: changed.length })}
                    </Button>
                    <Reach outcomes={changed} />
                  </Group>
                </Stack>
              </Form>
            </Paper>
          </>
        );
      }}
    </Loaded>
  );
}
