import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { getEntry } from "@/api/queries";
import { useScope } from "@/lib/useScope";

/**
 * Reads, once, the entry that a new override starts from. A file without keys is replaced whole, so its text is
 * taken as it is written under `writtenAs`, with its references.
 */
export function useStart(query: Parameters<typeof getEntry>[1], writtenAs = query.name) {
  const scope = useScope();
  return useQuery({
    queryKey: ["overrideStart", useId(), query, writtenAs],
    async queryFn() {
      const entry = await getEntry(scope.name, query);
      if (entry.structured || entry.secret || !entry.uses) return entry;
      const { text } = await getEntry(scope.name, { kind: entry.kind, name: writtenAs, own: true, draft: query.draft });
      return { ...entry, text };
    },
    staleTime: "static",
    gcTime: 0,
  });
}
