import { useIsFetching, useIsMutating, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { getEntry } from "@/api/queries";
import type { Entry, EntryDetail } from "@/api/schema";
import { autosaveKey } from "@/api/unsaved";
import { useScope } from "@/lib/useScope";

interface Opened {
  entry: EntryDetail;
  /** The stable revision when it was read. */
  revision: number;
  /** Counts the readings after which an editor must start anew. */
  edition: number;
  typedIn: boolean;
}

const startsAlike = (one: EntryDetail, other: EntryDetail) =>
  one.text === other.text && one.stamp === other.stamp && one.secret === other.secret;

/** Reads an entry, and again after each release, but never while it is held or its text is being saved. */
export function useOpened({ kind, name, own }: Entry, exists: boolean, held: boolean) {
  const { name: scope, revision } = useScope();
  const saving = useIsMutating({ mutationKey: autosaveKey }) > 0;
  const listing = useIsFetching({ queryKey: ["entries", scope] }) > 0;
  const [opened, setOpened] = useState<Opened>();
  const outdated = opened?.revision !== revision || opened.entry.own !== own;
  const wanted = exists && outdated && !saving && !(opened && held);
  const read = useQuery({
    // With `wanted`, so that an answer from before some typing is not taken after it.
    queryKey: ["opened", useId(), own, revision, wanted],
    queryFn: () => getEntry(scope, { kind, name, own, draft: true }),
    enabled: wanted,
    staleTime: "static",
    gcTime: 0,
  });

  // While the list lags behind a save or a release, the wrong side of an override has been asked for.
  if (wanted && read.data?.own === own) {
    const goesOn = opened && !opened.typedIn && startsAlike(opened.entry, read.data);
    setOpened({ entry: read.data, revision, edition: (opened?.edition ?? 0) + (goesOn ? 0 : 1), typedIn: false });
  } else if (saving && opened && !opened.typedIn) {
    setOpened({ ...opened, typedIn: true });
  }
  return { data: opened, error: listing ? null : read.error, refetch: read.refetch };
}
