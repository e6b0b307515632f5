import { useDebouncedCallback } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { newWriteId, problemOf, Refusal } from "@/api/client";
import { trySave } from "@/api/drafts";
import { settleWrite } from "@/api/receipts";
import type { EntryDetail } from "@/api/schema";
import type { Typed } from "@/api/unsaved";
import { autosaveKey, unsaved } from "@/api/unsaved";
import { spellRef } from "@/lib/urls";
import type { Waived } from "./waivers";

const pauseMillis = 400;
const retryMillis = 2000;

/** A save whose answer was lost may have changed the stamp, which would then look like another tab's doing. */
async function learnOfLastSave(typed: Typed) {
  if (!typed.unanswered) return;
  const { done, stamp = "" } = await settleWrite(typed.unanswered);
  if (done) typed.stamp = stamp;
  typed.unanswered = undefined;
}

async function save(typed: Typed, waived?: Waived) {
  if (unsaved.get(typed.scope, typed) !== typed) return; // saved already, or discarded
  await learnOfLastSave(typed);
  const { scope, kind, name, text, base, stamp } = typed;
  const body = { changes: [{ kind, name, text, ...waived }], base, stamp };
  typed.unanswered = newWriteId();
  const draft = await trySave(scope, body, typed.unanswered).catch((error: unknown) => {
    if (error instanceof Refusal) typed.unanswered = undefined;
    throw error;
  });
  typed.unanswered = undefined;
  const saved = draft.followed?.[0] ?? typed; // a colleague may have renamed it
  typed.stamp = draft.changes.find((change) => spellRef(change) === spellRef(saved))?.stamp ?? "";
  if (typed.text === text) unsaved.forget(scope, typed);
}

function startFrom(scope: string, entry: EntryDetail): Typed {
  const left = unsaved.get(scope, entry);
  if (left && left.text !== entry.text) return left;
  unsaved.forget(scope, entry);
  const { kind, name, secret, text = "", revision, stamp = "" } = entry;
  return { scope, kind, name, secret, text, base: revision, stamp };
}

const passes = (error: Error) => [undefined, "unauthorized", "unavailable"].includes(problemOf(error)?.code);

/** An entry's text, saved into the draft after each pause in typing, and again until the server has it. */
export function useAutosave(scope: string, entry: EntryDetail) {
  const [typed] = useState(() => startFrom(scope, entry));
  const [text, setText] = useState(typed.text);
  // One at a time, since each save names the stamp that the one before it got.
  const { mutate, error } = useMutation({
    mutationKey: autosaveKey,
    scope: { id: "autosave" },
    mutationFn: ({ waived }: { waived?: Waived }) => save(typed, waived),
  });
  const saveSoon = useDebouncedCallback(() => mutate({}), { delay: pauseMillis, flushOnUnmount: true });

  useEffect(() => {
    if (unsaved.get(typed.scope, typed)) mutate({});
  }, [typed, mutate]);

  useEffect(() => {
    if (!error || !passes(error)) return;
    const timer = setTimeout(() => mutate({}), retryMillis);
    return () => clearTimeout(timer);
  }, [error, mutate]);

  return {
    text,
    error,
    saved: !unsaved.get(scope, entry),
    change(next: string) {
      typed.text = next;
      unsaved.keep(typed);
      setText(next);
      saveSoon();
    },
    /** Saves text that was refused for the sake of a secret. */
    insist: (waived?: Waived) => mutate({ waived }),
    /** Saves over another tab's change, given that change's stamp. */
    overwrite(stamp: string) {
      typed.stamp = stamp;
      mutate({});
    },
  };
}
