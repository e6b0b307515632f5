import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, call, pathOf } from "@/api/client";
import { isEditable } from "@/api/rights";
import type { EntryDetail, KeyEdit } from "@/api/schema";
import { useScope } from "@/lib/useScope";

// It names no format or charset, so that the server settles them as it does when the text is saved.
export function checkFile(scope: string, name: string, text: string, edits?: KeyEdit[], base?: number) {
  const body = { name, text, edits, base };
  return call(api.POST("/api/v1/scopes/{app}/{version}/{env}/check", { params: { path: pathOf(scope) }, body }));
}

/** What the server says of a text as the scope's own file. */
export function useChecked({ kind, name, revision }: EntryDetail, text: string, enabled = true) {
  const scope = useScope();
  const { data, error } = useQuery({
    queryKey: ["check", scope.name, scope.revision, name, revision, text],
    queryFn: () => checkFile(scope.name, name, text, undefined, revision),
    enabled: enabled && kind === "file" && isEditable(scope),
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: "static",
    gcTime: 0,
  });
  // Saving the draft reports those with a waiver, and offers it.
  const findings = useMemo(() => data?.findings?.filter((finding) => !finding.waiver), [data]);
  return { keys: data?.keys, findings, error };
}
