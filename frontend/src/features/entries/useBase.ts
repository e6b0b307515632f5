import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { entriesQuery } from "@/api/queries";
import type { Entry } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { useHold } from "./holding";

/**
 * The base for a dialog's change to an entry: the revision that the page showed when the dialog opened.
 * An entry that is in the draft has none, since it keeps the draft's.
 */
export function useBase(entry: Entry) {
  useHold();
  const scope = useScope();
  const list = useQuery({ ...entriesQuery(scope.name, { draft: true }), refetchOnMount: false });
  const [shown] = useState(list.data?.revision ?? scope.revision);
  return entry.draft ? undefined : shown;
}
