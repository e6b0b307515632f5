import { Radio, Stack, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { reviewsQuery } from "@/api/queries";
import { type Role, useMay } from "@/api/rights";
import type { Outcome, PublishRequest, ScopeOutcome } from "@/api/schema";
import { session } from "@/api/session";
import { amending } from "./amending";
import { t } from "./strings";

export type Passage = Pick<PublishRequest, "review" | "amend" | "emergency">;

interface Way {
  value: string;
  label: string;
  description?: string;
  passage: Passage;
  /** What the form's button then does, if it does not just publish. */
  verb?: string;
}

/** Lets the user choose how a previewed publish meets review, among the ways that are open to them. */
export function usePassage(preview: Outcome) {
  const may = useMay();
  const [chosen, choose] = useState<string>();
  const [reason, setReason] = useState("");
  const changed = preview.scopes.filter((outcome) => outcome.changed);
  const scope = changed[0]?.scope ?? "";
  const pending = useQuery({ ...reviewsQuery({ scope }), enabled: scope !== "" }).data?.reviews ?? [];
  const holds = (role: Role, outcomes: ScopeOutcome[]) => outcomes.every((outcome) => may(role, outcome.scope));
  const mayPublish = holds(
    "publisher",
    changed.filter(({ inherited }) => !inherited),
  );

  const ways: Way[] = [
    { value: "request", label: t("askForReview"), passage: { review: true }, verb: t("askForReview") },
    ...pending
      .filter(({ author }) => author === session.get()?.user)
      .map(({ id, message }) => ({
        value: String(id),
        label: t("replace", { id }),
        description: [message, t("replaceHint")].filter(Boolean).join(" · "),
        passage: { amend: id },
        verb: t("replace", { id }),
      })),
  ];
  if (mayPublish && !preview.needsReview) ways.unshift({ value: "direct", label: t("noReview"), passage: {} });
  else if (
    mayPublish &&
    holds(
      "owner",
      changed.filter((outcome) => outcome.protected),
    )
  ) {
    const passage = { emergency: reason.trim() };
    ways.push({ value: "emergency", label: t("emergency"), description: t("emergencyHint"), passage });
  }
  const way = ways.find(({ value }) => value === (chosen ?? String(amending.get(scope)))) ?? (ways[0] as Way);
  const description = preview.needsReview ? t("becauseProtected") : !mayPublish && t("becauseEditor");

  return {
    passage: way.passage,
    verb: way.verb,
    fields: (
      <>
        <Radio.Group label={t("review")} description={description} value={way.value} onChange={choose}>
          <Stack gap="xs" mt={6} style={description ? undefined : { flexFlow: "row wrap", columnGap: 16 }}>
            {ways.map(({ value, label, description }) => (
              <Radio key={value} value={value} label={label} description={description} className="wrap" />
            ))}
          </Stack>
        </Radio.Group>
        {way.value === "emergency" && (
          <TextInput
            label={t("emergencyReason")}
            required
            pattern=".*\S.*"
            maxLength={2000}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
        )}
      </>
    ),
  };
}
