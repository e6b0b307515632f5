import { Checkbox } from "@mantine/core";
import { useState } from "react";
import type { Change } from "@/api/schema";
import { type Waiver, waiverFor } from "./waivers";

/** For a dialog that saves changes: once some are refused for the sake of a secret, it offers to insist on them. */
export function useWaiver() {
  const [offered, setOffered] = useState<Waiver>();
  const [taken, setTaken] = useState(false);

  async function send(changes: Change[], save: (changes: Change[]) => Promise<unknown>) {
    try {
      await save(changes.map((change) => ({ ...change, ...(taken && offered?.byName.get(change.name)) })));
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
