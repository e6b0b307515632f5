import { useQuery } from "@tanstack/react-query";
import { discardDraft } from "@/api/drafts";
import { draftQuery } from "@/api/queries";
import type { DraftChange, Entry } from "@/api/schema";
import { baseOf, hasSelector } from "@/lib/overrides";
import { spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";

/** Whether a change to an override stands or falls with that to its entry. */
function goesWith({ draft, inherited }: Entry, { change }: DraftChange) {
  if (inherited) return false;
  return draft === "deleted" ? change === "deleted" : draft === "added" || draft === "renamed";
}

/** Discards the draft's change to an entry, and those to the overrides that came, went or were renamed with it. */
export function useDiscard(entry: Entry) {
  const scope = useScope();
  const changes = useQuery({ ...draftQuery(scope.name), refetchOnMount: false }).data?.changes ?? [];
  const along = changes.filter(
    (change) => hasSelector(change) && spellRef(baseOf(change)) === spellRef(entry) && goesWith(entry, change),
  );

  async function discard() {
    // The entry is last, so that its button stays if a step fails.
    for (const ref of [...along, entry]) await discardDraft(scope.name, ref);
  }

  return { discard, along };
}
