import { Radio, Stack, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { changedIn } from "@/api/publish";
import { reviewsQuery } from "@/api/queries";
import { type Role, useMay } from "@/api/rights";
import type { Outcome, PublishRequest, ScopeOutcome } from "@/api/schema";
import { session } from "@/api/session";
import { Field } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

export type Passage = Pick<PublishRequest, "review" | "amend" | "emergency">;

/** What the user has entered. Until they choose a way, the first that is open holds. */
export interface PassageChoice {
  way?: string;
  /** For an emergency. */
  reason: string;
}

interface Way {
  value: string;
  label: string;
  description?: string;
  passage: Passage;
  /** The message to keep unless another is typed. */
  message?: string;
  /** What the form's button then does, if it does not just publish. */
  verb?: string;
}

/** Lets the user choose how a previewed publish meets review, among the ways that are open to them. */
export function usePassage(
  preview: Outcome,
  choice: PassageChoice,
  onChange: (choice: PassageChoice) => void,
  onlyEmergency = false,
) {
  const may = useMay();
  const { way: chosen, reason } = choice;
  const changed = changedIn(preview);
  const scope = changed[0]?.scope ?? "";
  const pending = useQuery({ ...reviewsQuery({ scope }), enabled: scope !== "" }).data?.reviews ?? [];
  const holds = (role: Role, outcomes: ScopeOutcome[]) => outcomes.every((outcome) => may(role, outcome.scope));
  const own = changed.filter(({ inherited }) => !inherited);
  const guarded = changed.filter((outcome) => outcome.protected);
  const mayPublish = holds("publisher", own);

  const ways: Way[] = [
    { value: "request", label: t("askForReview"), passage: { review: true }, verb: t("askForReview") },
    ...pending
      .filter(({ author }) => author === session.get()?.user)
      .map(({ id, message }) => ({
        value: String(id),
        label: t("replace", { id }),
        description: [message, t("replaceHint")].filter(Boolean).join(" · "),
        passage: { amend: id },
        message,
        verb: t("replace", { id }),
      })),
  ];
  if (mayPublish && !preview.needsReview) ways.unshift({ value: "direct", label: t("noReview"), passage: {} });
  const heldUp = onlyEmergency || preview.needsReview || preview.scopes.some(({ catchesUp }) => catchesUp);
  if (heldUp && mayPublish && holds("owner", preview.needsReview ? guarded : own)) {
    const label = t(preview.needsReview ? "emergency" : "emergencyForRollouts");
    ways.push({ value: "emergency", label, description: t("emergencyHint"), passage: { emergency: reason.trim() } });
  }
  const open = onlyEmergency ? ways.slice(-1) : ways;
  const way = open.find(({ value }) => value === chosen) ?? (open[0] as Way);
  const description = preview.needsReview ? t("becauseProtected") : !mayPublish && t("becauseEditor");

  return {
    passage: way.passage,
    message: way.message,
    verb: way.verb,
    fields:
      ways.length === 1 ? (
        <Notice tone="info">{description}</Notice>
      ) : (
        <>
          <Radio.Group
            label={t("review")}
            description={description}
            value={way.value}
            onChange={(value) => onChange({ way: value, reason })}
          >
            <Stack gap="xs" mt={6} style={description ? undefined : { flexFlow: "row wrap", columnGap: 16 }}>
              {open.map(({ value, label, description }) => (
                <Radio key={value} value={value} label={label} description={description} className="wrap" />
              ))}
            </Stack>
          </Radio.Group>
          {way.value === "emergency" && (
            <Field name="emergency">
              <TextInput
                label={t("emergencyReason")}
                required
                pattern=".*\S.*"
                maxLength={2000}
                value={reason}
                onChange={(event) => onChange({ way: chosen, reason: event.target.value })}
              />
            </Field>
          )}
        </>
      ),
  };
}
