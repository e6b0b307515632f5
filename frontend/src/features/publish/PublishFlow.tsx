import { Button, Group, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, useNavigate } from "react-router";
import { problemOf } from "@/api/client";
import type { Amendment } from "@/api/drafts";
import { queryClient } from "@/api/queries";
import { atLeast } from "@/api/rights";
import type { Outcome, PublishRequest } from "@/api/schema";
import { type Passage, usePassage } from "@/features/reviews/usePassage";
import { reviewUrl, scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DiffList } from "@/ui/DiffList";
import { Form } from "@/ui/Form";
import { Loading } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { needsRole } from "@/ui/Role";

import { Section } from "@/ui/Section";
import { type Delivery, DeliveryFields } from "./DeliveryFields";
import { LossCheckbox } from "./LossCheckbox";
import { destinationOf, OutcomePreview, Reach } from "./OutcomePreview";
import { t } from "./strings";
import { type Timing, TimingFields } from "./TimingFields";

type Options = Pick<PublishRequest, "dryRun" | "message"> & Delivery & Timing & Passage;

interface Choices {
  message: string;
  delivery: Delivery;
}

interface Props {
  /** Identifies what is published, so that a change of it is previewed anew. */
  subject: unknown;
  send: (options: Options) => Promise<Outcome>;
  /** It can be scheduled, or made temporary. */
  timed?: boolean;
  /** It goes to every instance at once, so there is no plan to choose. */
  unstaged?: boolean;
  verb?: string;
  /** The choices to start from. */
  start?: Amendment;
  /** Shows in place of a preview that the server refuses. */
  whenRefused?: ReactNode;
}

/** Every publish to the current scope: a dry run's diffs, the choices, and then on to the roll call or the review. */
export function PublishFlow({ subject, whenRefused, ...form }: Props) {
  const scope = useScope();
  // Held here, so that they outlast a new preview.
  const choices = useState<Choices>({ message: form.start?.message ?? "", delivery: { plan: form.start?.plan } });
  const allowed = atLeast(scope.role, "editor");
  const preview = useQuery({
    queryKey: ["preview", scope.name, scope.revision, scope.candidate, scope.protected, subject],
    queryFn: () => form.send({ dryRun: true }),
    enabled: allowed,
    staleTime: "static",
    gcTime: 0,
  });
  if (!allowed) return <Notice tone="warn">{needsRole("editor")}</Notice>;
  if (preview.error) {
    return (
      <>
        <Refused error={preview.error} retry={preview.refetch} />
        {whenRefused}
      </>
    );
  }
  if (!preview.data) return <Loading />;
  return (
    <>
      <OutcomePreview outcome={preview.data} />
      {preview.data.scopes.some((outcome) => outcome.changed) ? (
        <PublishForm preview={preview.data} choices={choices} {...form} />
      ) : (
        <Notice tone="info">{t("nothingChanges")}</Notice>
      )}
    </>
  );
}

interface FormProps extends Omit<Props, "subject" | "whenRefused"> {
  preview: Outcome;
  choices: [Choices, (choices: Choices) => void];
}

function PublishForm({ preview, choices: [choices, choose], send, timed, unstaged, verb, start = {} }: FormProps) {
  const scope = useScope();
  const navigate = useNavigate();
  const { message, delivery } = choices;
  const [timing, setTiming] = useState<Timing>({ at: start.at, revertAfterSeconds: start.revertAfterSeconds });
  const review = usePassage(preview, start.amend);
  const changed = preview.scopes.filter((outcome) => outcome.changed);
  const publish = useMutation({
    mutationFn: () => send({ message: message || review.message, ...delivery, ...timing, ...review.passage }),
    onError: () => queryClient.invalidateQueries(),
    onSuccess(outcome) {
      const revision = outcome.scopes.find((made) => made.scope === scope.name)?.revision;
      if (outcome.review) navigate(reviewUrl(outcome.review));
      else navigate(timing.at ? scopeUrl(scope.name, "history") : scopeUrl(scope.name, "rollcall", { revision }));
    },
  });
  const { env, color } = destinationOf(changed);
  return (
    <Section title={verb ?? t("publish")}>
      <Form onSubmit={publish.mutate}>
        <Stack>
          <TextInput
            label={t("message")}
            placeholder={t("messageHint")}
            maxLength={2000}
            value={message}
            onChange={(event) => choose({ ...choices, message: event.target.value })}
          />
          {!unstaged && <DeliveryFields value={delivery} onChange={(next) => choose({ ...choices, delivery: next })} />}
          {timed && <TimingFields start={timing} onChange={setTiming} />}
          {review.fields}
          <LossCheckbox outcomes={changed} />
          {publish.error && <Refused error={publish.error} />}
          <Group>
            <Button type="submit" color={review.verb ? undefined : color} loading={publish.isPending}>
              {review.verb ?? verb ?? t(timing.at ? "scheduleFor" : "publishTo", { env })}
            </Button>
            <Reach outcomes={changed} />
          </Group>
        </Stack>
      </Form>
    </Section>
  );
}

function Refused({ error, retry }: { error: Error; retry?: () => void }) {
  const scope = useScope();
  const problem = problemOf(error);
  return (
    <>
      <ProblemAlert error={error} retry={retry} within={scope.name} />
      {problem?.conflicts && <DiffList entries={problem.conflicts} />}
      {problem?.code === "in_rollout" && (
        <Group>
          <Button component={Link} to={scopeUrl(scope.name, "rollcall")}>
            {t("toRollCall")}
          </Button>
        </Group>
      )}
    </>
  );
}
