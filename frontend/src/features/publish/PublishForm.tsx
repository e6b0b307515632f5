import { Button, Checkbox, Group, Stack, TextInput } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { changedIn } from "@/api/publish";
import { queryClient } from "@/api/queries";
import type { Outcome, PublishRequest, Receipt } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { Missed } from "@/features/cutoff/Missed";
import { type Passage, usePassage } from "@/features/reviews/usePassage";
import type { StagesQuery } from "@/features/rollouts/StagePreview";
import { reviewUrl } from "@/lib/urls";
import { Field } from "@/ui/Field";
import { Form } from "@/ui/Form";
import { Section } from "@/ui/Section";
import type { Delivery, HeldChoices } from "./choices";
import { DeliveryFields } from "./DeliveryFields";
import { Forecast } from "./Forecast";
import { LossCheckbox } from "./LossCheckbox";
import { Refused } from "./Refused";
import { destinationOf, Reach } from "./reach";
import { t } from "./strings";
import type { Staging } from "./useStaging";

export type Terms = Pick<PublishRequest, "dryRun" | "message" | "probationSeconds"> & Delivery & Passage;

interface Props {
  preview: Outcome;
  /** When the preview was read, which tells it from the one before. 0 while it is being replaced. */
  previewedAt: number;
  choices: HeldChoices;
  /** Absent where no plan can be chosen. */
  staging?: Staging;
  /** The server never undoes a rollback, so there is no need to forbid it. */
  rollback?: boolean;
  /** Nothing else can end the rollout in its way. */
  onlyEmergency?: boolean;
  send: (terms: Terms) => Promise<Outcome>;
  /** Called once the server has taken it, as a release, a schedule or a change request. */
  /** Not called for a publish that became a change request, whose page opens instead. */
  onPublished: (outcome: Outcome) => void;
  /** The button's label, given the envs that the publish touches. */
  verb: (envs: string) => string;
  title?: string;
  scope?: string;
  /** The preview is being replaced, or the user has yet to accept a new one. */
  held?: boolean;
  /** Shows above the button. */
  notice?: ReactNode;
  /** Further choices. */
  children?: ReactNode;
}

/** Repeats the preview with those terms that change who is reached, or how the release is watched. */
function useForecast({ preview, previewedAt, send }: Props, terms: Terms) {
  const overridesDefaultPlan = Boolean(terms.plan || terms.atOnce);
  const telling: Terms = {
    // Only a default plan is ever skipped. The chosen stages are not sent, since they may be half typed.
    atOnce: overridesDefaultPlan && preview.scopes.some(({ deserted }) => deserted) ? true : undefined,
    probationSeconds: terms.probationSeconds ?? terms.plan?.probationSeconds,
    emergency: terms.emergency === undefined ? undefined : "preview",
  };
  const differs = Object.values(telling).some((term) => term !== undefined);
  const forecast = useQuery({
    queryKey: ["forecast", previewedAt, telling],
    queryFn: () => send({ ...telling, dryRun: true }),
    enabled: differs && previewedAt > 0,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
  return differs ? forecast.data : preview;
}

/** Where overrides keep a publish from some instances, only a dry run knows whom its stages would take. */
function stagesAmongAffected({ preview, previewedAt, scope, send }: Props, terms: Terms): StagesQuery | undefined {
  const own = ({ scopes }: Outcome) => scopes.find((made) => made.scope === scope);
  if (own(preview)?.affected === undefined) return undefined;
  const emergency = terms.emergency === undefined ? undefined : "preview";
  return (stages) => ({
    queryKey: ["affectedStages", previewedAt, emergency, stages],
    async queryFn() {
      const made = own(await send({ dryRun: true, emergency, plan: { stages } }));
      return { live: made?.affected ?? 0, stages: made?.stages ?? [] };
    },
    staleTime: "static",
    gcTime: 0,
  });
}

/** Stands in for an answer that was lost. */
const asReceived = (preview: Outcome, { scope, revision, review }: Receipt): Outcome => ({
  ...preview,
  review,
  scopes: preview.scopes.map((made) => (made.scope === scope && revision ? { ...made, revision } : made)),
});

/** Confirms a previewed publish: its message, its delivery, its way through review, and what it takes away. */
export function PublishForm(props: Props) {
  const { preview, choices, staging, rollback, onlyEmergency, send, onPublished } = props;
  const { verb, title, scope, held, notice, children } = props;
  const navigate = useNavigate();
  const review = usePassage(preview, choices.passage, (passage) => choices.change({ passage }), onlyEmergency);
  const killSwitch = choices.probationSeconds === 0;
  const emergency = review.passage.emergency !== undefined;
  const urgent = killSwitch || emergency;
  const delivery = choices.delivery ?? (staging?.suggested && !urgent ? { plan: staging.plan } : {});
  const terms: Terms = {
    ...delivery,
    ...review.passage,
    message: choices.message || review.message,
    probationSeconds: choices.probationSeconds,
  };
  const forecast = useForecast(props, terms);
  const changed = changedIn(forecast ?? preview);

  function finish(outcome: Outcome) {
    choices.forget();
    if (outcome.review) navigate(reviewUrl(outcome.review));
    else onPublished(outcome);
  }

  const publish = useAction({
    mutationFn: () => send(terms),
    onError: () => queryClient.invalidateQueries(),
    onSuccess: finish,
    onLate: (receipt) => finish(asReceived(preview, receipt)),
  });
  const { env, color } = destinationOf(changed);
  return (
    <Section title={title ?? t("publish")}>
      <Form onSubmit={publish.mutate}>
        <Stack>
          <Field name="message">
            <TextInput
              label={t("message")}
              placeholder={t("messageHint")}
              maxLength={2000}
              value={choices.message}
              onChange={(event) => choices.change({ message: event.target.value })}
            />
          </Field>
          {!rollback && (
            <Checkbox
              label={t("killSwitch")}
              description={t("killSwitchHint")}
              checked={killSwitch}
              onChange={(event) => choices.change({ probationSeconds: event.target.checked ? 0 : undefined })}
            />
          )}
          {staging && (
            <DeliveryFields
              value={delivery}
              offered={staging.plan}
              emergency={emergency}
              stagesQuery={stagesAmongAffected(props, terms)}
              onChange={(chosen) => choices.change({ delivery: chosen })}
            />
          )}
          {children}
          <Missed outcomes={changed} />
          {review.fields}
          <LossCheckbox outcomes={changed} />
          {forecast && <Forecast outcomes={forecast.scopes} />}
          {publish.error && <Refused error={publish.error} scope={scope} />}
          {notice}
          <Group>
            <Button type="submit" color={review.verb ? undefined : color} loading={publish.isPending} disabled={held}>
              {review.verb ?? verb(env)}
            </Button>
            <Reach outcomes={changed} />
          </Group>
        </Stack>
      </Form>
    </Section>
  );
}
