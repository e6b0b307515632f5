import { forgetKept } from "@/lib/useKept";
import type { PublishRequest } from "./schema";

/** What a change request or a schedule said besides its changes. */
export type Amendment = Pick<
  PublishRequest,
  "amend" | "review" | "message" | "plan" | "atOnce" | "at" | "revertAfterSeconds" | "probationSeconds"
>;

/** The name under which the publish form of a scope's draft keeps what has been entered. */
export const draftChoices = (scope: string) => `choices for the draft of ${scope}`;

/** The terms of what a scope's draft was taken back from, so that its publish starts from the same choices. */
export const amending = {
  get: (scope: string): Amendment => JSON.parse(sessionStorage.getItem(`rollcall.amending.${scope}`) ?? "{}"),
  keep(scope: string, terms: Amendment) {
    sessionStorage.setItem(`rollcall.amending.${scope}`, JSON.stringify(terms));
    forgetKept(draftChoices(scope));
  },
  forget(scope: string) {
    sessionStorage.removeItem(`rollcall.amending.${scope}`);
    forgetKept(draftChoices(scope));
  },
};
