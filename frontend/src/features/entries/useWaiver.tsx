import { Checkbox } from "@mantine/core";
import { useState } from "react";
import type { Change } from "@/api/schema";
import { splitName } from "@/lib/overrides";
import { type Waiver, waiverFor } from "./waivers";

/** For a dialog that saves changes: once some are refused for the sake of a secret, it offers to insist on them. */
export function useWaiver() {
  const [offered, setOffered] = useState<Waiver>();
  const [taken, setTaken] = useState(false);

  // A finding names an override by the server's spelling of its selector.
  const waivedFor = ({ name, for: selector }: Change) =>
    [...(offered?.byName ?? [])].find(([refused]) => (selector ? splitName(refused).base : refused) === name)?.[1];

  async function send(changes: Change[], save: (changes: Change[]) => Promise<unknown>) {
    try {
      await save(changes.map((change) => ({ ...change, ...(taken && waivedFor(change)) })));
    } catch (error) {
      const next = error instanceof Error && waiverFor(error);
      if (next) {
        setOffered(next);
        setTaken(false);
      }
      throw error;
    }
  }

  const checkbox = offered && (
    <Checkbox label={offered.label} checked={taken} onChange={(event) => setTaken(event.target.checked)} />
  );
  return { send, checkbox };
}
