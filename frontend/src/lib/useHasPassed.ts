import { useSyncExternalStore } from "react";

function everySecond(look: () => void) {
  const timer = setInterval(look, 1000);
  return () => clearInterval(timer);
}

export const hasPassed = (at: string | undefined) => at !== undefined && Date.parse(at) <= Date.now();

/** How long after its time the server still takes a publish, which then goes out at once. */
const graceMillis = 60_000;

const isInGrace = (at: string | undefined) => hasPassed(at) && Date.now() - Date.parse(at ?? "") <= graceMillis;

/** Whether a publish that is set for this time would go out at once, kept current. */
export const useIsInGrace = (at: string | undefined) => useSyncExternalStore(everySecond, () => isInGrace(at));

/** Whether a time has come by the browser's clock, kept current. */
export const useHasPassed = (at: string | undefined) => useSyncExternalStore(everySecond, () => hasPassed(at));
