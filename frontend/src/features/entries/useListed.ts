import { useState } from "react";
import type { Entry } from "@/api/schema";
import { type Ref, spellRef } from "@/lib/urls";

/** The chosen entry. One that a release deletes stays for as long as the user is at work on it. */
export function useListed(entries: Entry[] | undefined, chosen: Ref | undefined, held: boolean) {
  const isChosen = (entry?: Entry) => entry && chosen && spellRef(entry) === spellRef(chosen);
  const found = entries?.find(isChosen);
  const [last, setLast] = useState(found);
  if (found && found !== last) setLast(found);
  return found ?? (held && isChosen(last) ? last : undefined);
}
