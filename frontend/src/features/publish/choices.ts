import { useId } from "react";
import type { DraftSource, PublishRequest } from "@/api/schema";
import type { PassageChoice } from "@/features/reviews/usePassage";
import { useKept } from "@/lib/useKept";
import { type TimingForm, timingFormOf } from "./TimingFields";

export type Delivery = Pick<PublishRequest, "plan" | "atOnce">;

interface Choices {
  message: string;
  /** Absent until the user has chosen one. */
  delivery?: Delivery;
  /** 0 for a kill switch. Any other time comes from a change request or a schedule that was taken back. */
  probationSeconds?: number;
  timing: TimingForm;
  passage: PassageChoice;
}

/**
 * All that the user has entered in a publish form. It outlasts a new preview and, if it is kept under a name, the
 * form itself: a conflict or a look at another page then resets nothing.
 */
export function useChoices(start: Partial<DraftSource> = {}, keptAs?: string) {
  const unnamed = useId();
  const [entered, enter] = useKept<Choices>(keptAs ?? unnamed);
  const takenBack = Object.keys(start).length > 0;
  const choices: Choices = entered ?? {
    message: start.message ?? "",
    delivery: takenBack ? { plan: start.plan, atOnce: start.atOnce } : undefined,
    probationSeconds: start.probationSeconds,
    timing: timingFormOf(start),
    passage: { way: start.review ? "request" : start.amend?.toString(), reason: "" },
  };
  return {
    ...choices,
    change: (changes: Partial<Choices>) => enter({ ...choices, ...changes }),
    forget: () => enter(undefined),
  };
}

export type HeldChoices = ReturnType<typeof useChoices>;
