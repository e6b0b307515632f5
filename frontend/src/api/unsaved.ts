import { type Ref, spellRef } from "@/lib/urls";
import { session } from "./session";

/** The key of the mutations that save typed text, for those who must wait for them. */
export const autosaveKey = ["autosave"];

/** An editor's text, with what a save must say of where it started. */
export interface Typed extends Ref {
  scope: string;
  text: string;
  base: number;
  stamp: string;
  secret: boolean;
  /** The id of the last save, until it is known whether that was made. */
  unanswered?: string;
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
