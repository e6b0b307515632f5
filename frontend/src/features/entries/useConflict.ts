import { useQuery } from "@tanstack/react-query";
import { draftQuery } from "@/api/queries";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";

/** The draft's change to an entry, if it cannot be merged with what has been published since. */
export function useConflict({ kind, name }: Ref) {
  const draft = useQuery({ ...draftQuery(useScope().name), refetchOnMount: false });
  return draft.data?.changes.find((change) => change.conflict && change.kind === kind && change.name === name);
}
