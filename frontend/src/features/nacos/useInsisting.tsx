import { Checkbox } from "@mantine/core";
import { useState } from "react";
import { problemOf } from "@/api/client";
import { t } from "./strings";

const ways = { "route-exists": "replace", "route-loses-configs": "force", "route-shuts-out": "force" } as const;

type Way = (typeof ways)[keyof typeof ways];

/**
 * Offers to replace or to force only once the server has said what that would cost.
 * The offer and its tick hold for the `subject` that was refused, and for no other.
 */
export function useInsisting(subject: string) {
  const [state, setState] = useState<{ subject: string; ticks: Partial<Record<Way, boolean>> }>();
  const ticks = state?.subject === subject ? state.ticks : {};
  const tick = (way: Way, on: boolean) => setState({ subject, ticks: { ...ticks, [way]: on } });

  function offerAfter(error: unknown): never {
    const code = problemOf(error)?.phrase?.code;
    const way = Object.entries(ways).find(([refusal]) => refusal === code)?.[1];
    if (way) tick(way, false);
    throw error;
  }

  const checkboxes = [...new Set(Object.values(ways))]
    .filter((way) => way in ticks)
    .map((way) => (
      <Checkbox key={way} label={t(way)} checked={ticks[way]} onChange={({ target }) => tick(way, target.checked)} />
    ));
  return { ticks, offerAfter, checkboxes };
}
