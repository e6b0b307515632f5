import { Button, Group, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, useNavigate } from "react-router";
import { problemOf } from "@/api/client";
import { queryClient } from "@/api/queries";
import type { Outcome, PublishRequest } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DiffList } from "@/ui/DiffList";
import { Form } from "@/ui/Form";
import { Loading } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { envTone } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { type Delivery, DeliveryFields } from "./DeliveryFields";
import { LossCheckbox } from "./LossCheckbox";
import { OutcomePreview, Reach } from "./OutcomePreview";
import { t } from "./strings";
import { type Timing, TimingFields } from "./TimingFields";

type Options = Pick<PublishRequest, "dryRun" | "message"> & Delivery & Timing;

interface Props {
  /** Identifies what is published, so that a change of it is previewed anew. */
  subject: unknown;
  send: (options: Options) => Promise<Outcome>;
  /** It can be scheduled, or made temporary. */
  timed?: boolean;
  /** It goes to every instance at once, so there is no plan to choose. */
  unstaged?: boolean;
  verb?: string;
  /** Shows in place of a preview that the server refuses. */
  whenRefused?: ReactNode;
}

/** Every publish to the current scope: a dry run's diffs, the choices, and then on to the roll call. */
export function PublishFlow({ subject, send, timed, unstaged, verb, whenRefused }: Props) {
  const scope = useScope();
  const navigate = useNavigate();
  const [message, setMessage] = useState("");
  const [delivery, setDelivery] = useState<Delivery>({});
  const [timing, setTiming] = useState<Timing>({});
  const preview = useQuery({
    queryKey: ["preview", scope.name, scope.revision, scope.candidate, subject],
    queryFn: () => send({ dryRun: true }),
    staleTime: "static",
    gcTime: 0,
  });
  const publish = useMutation({
    mutationFn: () => send({ message, ...delivery, ...timing }),
    onError: () => queryClient.invalidateQueries(),
    onSuccess({ scopes }) {
      const revision = scopes.find((outcome) => outcome.scope === scope.name)?.revision;
      navigate(timing.at ? scopeUrl(scope.name, "history") : scopeUrl(scope.name, "rollcall", { revision }));
    },
  });

  if (preview.error) {
    return (
      <>
        <Refused error={preview.error} retry={preview.refetch} />
        {whenRefused}
      </>
    );
  }
  if (!preview.data) return <Loading />;
  const changed = preview.data.scopes.filter((outcome) => outcome.changed);
  return (
    <>
      <OutcomePreview outcome={preview.data} />
      {changed.length === 0 ? (
        <Notice tone="info">{t("nothingChanges")}</Notice>
      ) : (
        <Section title={verb ?? t("publish")}>
          <Form onSubmit={publish.mutate}>
            <Stack>
              <TextInput
                label={t("message")}
                placeholder={t("messageHint")}
                maxLength={2000}
                value={message}
                onChange={(event) => setMessage(event.target.value)}
              />
              {!unstaged && <DeliveryFields value={delivery} onChange={setDelivery} />}
              {timed && <TimingFields onChange={setTiming} />}
              <LossCheckbox outcomes={changed} />
              {publish.error && <Refused error={publish.error} />}
              <Group>
                <Button
                  type="submit"
                  color={envTone(scope.env) === "bad" ? "red" : undefined}
                  loading={publish.isPending}
                >
                  {verb ?? t(timing.at ? "scheduleFor" : "publishTo", { env: scope.env })}
                </Button>
                <Reach outcomes={changed} />
              </Group>
            </Stack>
          </Form>
        </Section>
      )}
    </>
  );
}

function Refused({ error, retry }: { error: Error; retry?: () => void }) {
  const scope = useScope();
  const problem = problemOf(error);
  return (
    <>
      <ProblemAlert error={error} retry={retry} />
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
