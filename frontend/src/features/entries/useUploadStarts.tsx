import { useQueries, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { downloads } from "@/api/downloads";
import { diffQuery, draftQuery } from "@/api/queries";
import { useScope } from "@/lib/useScope";
import { ChangedSince } from "./ChangedSince";

/**
 * Where files from the user's disk start from. A copy is as old as its download or, failing that, as the opening of
 * the page or the draft's change. `question` shows what has been published since, which they undo only if told to.
 */
export function useUploadStarts(names: string[], openedAt: number, revision: number) {
  const scope = useScope();
  const draft = useQuery(draftQuery(scope.name));
  const drafted = new Map(draft.data?.changes.filter(({ kind }) => kind === "file").map((held) => [held.name, held]));
  const baseOf = (name: string) =>
    Math.min(downloads.get(scope.name, name) ?? Math.min(drafted.get(name)?.base ?? openedAt, openedAt), revision);
  const bases = new Map(names.map((name) => [name, baseOf(name)]));
  const earlier = [...new Set(bases.values())].filter((base) => base < revision);
  const diffs = useQueries({
    queries: earlier.map((base) => diffQuery(scope.name, { from: base || -1, to: revision, own: true })),
  });
  const changes = earlier.flatMap(
    (base, at) =>
      diffs[at]?.data?.entries.filter(({ kind, name }) => kind === "file" && bases.get(name) === base) ?? [],
  );
  // The answer holds for the changes that were shown, and not for a later release.
  const [overwritten, setOverwritten] = useState<number>();
  const overwrites = overwritten === revision;
  return {
    starts: names.map((name) => ({
      base: overwrites ? revision : bases.get(name),
      stamp: drafted.get(name)?.stamp ?? "",
    })),
    /** Changes whenever the draft of one of the files does. */
    stamps: names.map((name) => drafted.get(name)?.stamp),
    question: (
      <ChangedSince
        base={Math.min(...changes.map(({ name }) => bases.get(name) ?? revision))}
        changes={changes}
        overwrites={overwrites}
        onChange={(chosen) => setOverwritten(chosen ? revision : undefined)}
      />
    ),
  };
}
