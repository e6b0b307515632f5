import { session } from "@/api/session";
import { type Ref, spellRef } from "@/lib/urls";
import { api, call, pathOf } from "./client";
import type { DraftRequest, PublishRequest } from "./schema";

export const saveDraft = (scope: string, body: DraftRequest) =>
  call(api.PUT("/api/v1/scopes/{app}/{version}/{env}/draft", { params: { path: pathOf(scope) }, body }));

/** Discards one change or, with no entry, the whole draft. */
export async function discardDraft(scope: string, entry?: Ref) {
  const query = entry && { kind: entry.kind, name: entry.name };
  await call(api.DELETE("/api/v1/scopes/{app}/{version}/{env}/draft", { params: { path: pathOf(scope), query } }));
  for (const typed of entry ? [entry] : unsaved.in(scope)) unsaved.forget(scope, typed);
  if (!entry) amending.forget(scope);
}

/** What a change request said besides its changes. */
export type Amendment = Pick<PublishRequest, "amend" | "message" | "plan" | "at" | "revertAfterSeconds">;

/** The change request that a scope's draft was copied from, so that its publish starts from the same choices. */
export const amending = {
  get: (scope: string): Amendment => JSON.parse(sessionStorage.getItem(`rollcall.amending.${scope}`) ?? "{}"),
  keep: (scope: string, terms: Amendment) =>
    sessionStorage.setItem(`rollcall.amending.${scope}`, JSON.stringify(terms)),
  forget: (scope: string) => sessionStorage.removeItem(`rollcall.amending.${scope}`),
};

/** The key of the mutations that save typed text, for those who must wait for them. */
export const autosaveKey = ["autosave"];

/** An editor's text, with what a save must say of where it started. */
export interface Typed extends Ref {
  scope: string;
  text: string;
  base: number;
  stamp: string;
  secret: boolean;
}

const storageKey = "rollcall.unsaved";
const waiting = new Map<string, Typed>(JSON.parse(sessionStorage.getItem(storageKey) ?? "[]"));
const idOf = (scope: string, entry: Ref) => JSON.stringify([session.get()?.name, scope, spellRef(entry)]);

/** Typed text that the server's draft does not hold yet. It outlives its editor and, unless secret, a reload. */
export const unsaved = {
  get: (scope: string, entry: Ref) => waiting.get(idOf(scope, entry)),
  keep: (typed: Typed) => waiting.set(idOf(typed.scope, typed), typed),
  forget: (scope: string, entry: Ref) => waiting.delete(idOf(scope, entry)),
  in: (scope: string) => [...waiting].filter(([id, typed]) => id === idOf(scope, typed)).map(([, typed]) => typed),
};

addEventListener("pagehide", () => {
  sessionStorage.removeItem(storageKey); // so that nothing older stays if the rest does not fit
  if (session.get())
    sessionStorage.setItem(storageKey, JSON.stringify([...waiting].filter(([, { secret }]) => !secret)));
});

addEventListener("beforeunload", (event) => {
  if (waiting.size > 0) event.preventDefault();
});
