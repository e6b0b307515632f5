// An answer carries whole texts only up to a budget. The call that gave it is repeated for each of the others.
import { useQuery } from "@tanstack/react-query";
import { spellRef } from "@/lib/urls";
import { problemOf } from "./client";
import { getDiff, queryClient } from "./queries";
import type { Diff, EntryDiff, Outcome } from "./schema";

/** The call that an answer came from. */
export interface Source<Answer> {
  /** Identifies the answer's content. Fetched texts are kept while it stays the same. */
  key: unknown[];
  /** Repeats the call for the entry whose `more` is `focus`. */
  read: (focus: string) => Promise<Answer>;
  /** Replaces the answer on the page with the current one. */
  refresh: () => unknown;
}

/** The source of a scope's diff, held to the revisions that it compared. */
export function diffSource(scope: string, { from, to }: Diff, own?: boolean): Source<EntryDiff[]> {
  const query = { from: from || -1, to, draft: to === 0, own };
  return {
    key: ["diff", scope, query],
    read: async (focus) => (await getDiff(scope, { ...query, focus })).entries,
    refresh: () => queryClient.invalidateQueries({ queryKey: ["diff", scope] }),
  };
}

/** The source of a preview, given its query and the function that sends its request. */
export function dryRunSource(
  preview: { dataUpdatedAt: number; refetch: () => unknown },
  send: (options: { dryRun: true; focus: string }) => Promise<Outcome>,
): Source<Outcome> {
  return {
    key: ["dryRun", preview.dataUpdatedAt],
    read: (focus) => send({ dryRun: true, focus }),
    refresh: preview.refetch,
  };
}

const appearance = ({ change, unified, notes }: EntryDiff) => JSON.stringify([change, unified, notes]);

/** The server refuses a focus on an entry that no longer differs, which is one more way for the diff to be outdated. */
function unlessGone(error: Error): undefined {
  if (problemOf(error)?.code !== "not_found") throw error;
}

/** Fetches, when asked, the texts that an entry came without. They are taken only if they make the diff on the page. */
export function useWholeTexts(entry: EntryDiff, source?: Source<EntryDiff[]>) {
  const { more } = entry;
  const queryKey = ["wholeTexts", source?.key, more, more && appearance(entry)];
  const query = useQuery({
    queryKey,
    enabled: false,
    async queryFn() {
      const entries = more ? await source?.read(more).catch(unlessGone) : undefined;
      const whole = entries?.find((one) => spellRef(one) === spellRef(entry));
      const matches = whole?.oldText !== undefined && appearance(whole) === appearance(entry);
      return matches ? whole : null;
    },
  });
  return {
    /** Without a unified diff the two texts are equal, so there is nothing to put side by side. */
    offered: Boolean(source && more && entry.unified && !query.data),
    entry: query.data ?? entry,
    outdated: query.data === null,
    loading: query.isFetching,
    error: query.error,
    load: () => void query.refetch(),
    refresh() {
      source?.refresh();
      queryClient.resetQueries({ queryKey });
    },
  };
}

export type WholeTexts = ReturnType<typeof useWholeTexts>;
