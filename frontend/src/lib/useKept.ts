import { type Signal, signal, useSignal } from "./signal";

const kept = new Map<string, Signal<unknown>>();

/**
 * State that outlasts its component, so that a look at another page loses nothing. It is only ever in this tab's
 * memory, which a logout clears by loading the console anew. Setting `undefined` forgets it.
 */
export function useKept<Value>(key: string) {
  const held = (kept.get(key) ?? signal<unknown>(undefined)) as Signal<Value | undefined>;
  kept.set(key, held as Signal<unknown>);
  return [useSignal(held), held.set] as const;
}
