import { Button, Group, Paper, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, call } from "@/api/client";

import type { ApplyRequest, Outcome } from "@/api/schema";
import { LossCheckbox } from "@/features/publish/LossCheckbox";
import { destinationOf, OutcomePreview, Reach } from "@/features/publish/OutcomePreview";
import { usePassage } from "@/features/reviews/usePassage";
import { ScopesProgress } from "@/features/rollcall/ScopesProgress";
import { reviewUrl } from "@/lib/urls";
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
  const navigate = useNavigate();

  const preview = useQuery({
    queryKey: ["importPreview", subject],
    queryFn: () => apply({ ...request, dryRun: true }),
    staleTime: "static",
    gcTime: 0,
  });
  const [outcome, setOutcome] = useState<Outcome>();
  const [imported, pager] = usePaged(outcome?.scopes.map(({ scope }) => scope) ?? []);
  if (outcome) {
    return (
      <>
        <ScopesProgress title={t("imported")} scopes={imported} />
        {pager}
      </>
    );
  }
  const done = (made: Outcome) => (made.review ? navigate(reviewUrl(made.review)) : setOutcome(made));
  return <Loaded query={preview}>{(loaded) => <Confirm request={request} preview={loaded} onDone={done} />}</Loaded>;
}

interface ConfirmProps {
  request: ApplyRequest;
  preview: Outcome;
  onDone: (outcome: Outcome) => void;
}

function Confirm({ request, preview, onDone }: ConfirmProps) {
  const [message, setMessage] = useState("");
  const review = usePassage(preview);
  const run = useMutation({
    mutationFn: () => apply({ ...request, message: message || review.message, ...review.passage }),
    onSuccess: onDone,
  });
  const changed = preview.scopes.filter((scope) => scope.changed || scope.created);
  if (changed.length === 0) return <Notice tone="info">{t("nothingToImport")}</Notice>;
  return (
    <>
      <OutcomePreview outcome={preview} />
      <Paper p="md">
        <Form onSubmit={run.mutate}>
          <Stack>
            <TextInput
              label={t("message")}
              maxLength={2000}
              value={message}
              onChange={(event) => setMessage(event.target.value)}
            />
            {review.fields}
            <LossCheckbox outcomes={changed} />
            <ProblemAlert error={run.error} />
            <Group>
              <Button
                type="submit"
                color={review.verb ? undefined : destinationOf(changed).color}
                loading={run.isPending}
              >
                {review.verb ?? t("publishAll", { count: changed.length })}
              </Button>
              <Reach outcomes={changed} />
            </Group>
          </Stack>
        </Form>
      </Paper>
    </>
  );
}
