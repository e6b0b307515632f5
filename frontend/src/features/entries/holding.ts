import { createContext, use, useEffect } from "react";

/** Counts the reasons for which the open entry must stay as it is, whatever is published. */
export const Holds = createContext<(step: 1 | -1) => void>(() => {});

/** Keeps the open entry from being read anew, as long as the user works with what it shows. */
export function useHold(active = true) {
  const count = use(Holds);
  useEffect(() => {
    if (!active) return;
    count(1);
    return () => count(-1);
  }, [active, count]);
}
