import { Button, Group, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { changedIn } from "@/api/publish";
import { queryClient } from "@/api/queries";
import type { Outcome } from "@/api/schema";
import { type Passage, usePassage } from "@/features/reviews/usePassage";
import { reviewUrl } from "@/lib/urls";
import { Form } from "@/ui/Form";
import { Section } from "@/ui/Section";
import { LossCheckbox } from "./LossCheckbox";
import { Refused } from "./Refused";
import { destinationOf, Reach } from "./reach";
import { t } from "./strings";

interface Props {
  preview: Outcome;
  /** Held by the caller, so that it outlasts a new preview. */
  message: [string, (message: string) => void];
  send: (terms: { message?: string } & Passage) => Promise<Outcome>;
  /** Not called for a publish that became a change request, whose page opens instead. */
  onPublished: (outcome: Outcome) => void;
  /** The button's label, given the envs that the publish touches. */
  verb: (envs: string) => string;
  title?: string;
  scope?: string;
  /** The change request to offer first for an update. */
  amend?: number;
  /** Further choices. */
  children?: ReactNode;
}

/** Confirms a previewed publish: its message, its way through review, and what it takes away. */
export function PublishForm({ preview, send, onPublished, verb, title, scope, amend, children, ...held }: Props) {
  const navigate = useNavigate();
  const [message, setMessage] = held.message;
  const review = usePassage(preview, amend);
  const changed = changedIn(preview);
  const publish = useMutation({
    mutationFn: () => send({ message: message || review.message, ...review.passage }),
    onError: () => queryClient.invalidateQueries(),
    onSuccess: (outcome) => (outcome.review ? navigate(reviewUrl(outcome.review)) : onPublished(outcome)),
  });
  const { env, color } = destinationOf(changed);
  return (
    <Section title={title ?? t("publish")}>
      <Form onSubmit={publish.mutate}>
        <Stack>
          <TextInput
            label={t("message")}
            placeholder={t("messageHint")}
            maxLength={2000}
            value={message}
            onChange={(event) => setMessage(event.target.value)}
          />
          {children}
          {review.fields}
          <LossCheckbox outcomes={changed} />
          {publish.error && <Refused error={publish.error} scope={scope} />}
          <Group>
            <Button type="submit" color={review.verb ? undefined : color} loading={publish.isPending}>
              {review.verb ?? verb(env)}
            </Button>
            <Reach outcomes={changed} />
          </Group>
        </Stack>
      </Form>
    </Section>
  );
}
