// Whether the live state on screen is still being read. The frame says so for every page.
import type { Query } from "@tanstack/react-query";
import { signal } from "@/lib/signal";
import { queryClient } from "./queries";

/** A read that takes longer counts as unanswered, since a server that hangs gives no error. */
const patienceMillis = 8000;

/** When the oldest live state on screen was read, while reading it again fails or hangs. Otherwise 0. */
export const staleSince = signal(0);

const cache = queryClient.getQueryCache();
const askedAt = new WeakMap<object, number>();

function isStale(query: Query) {
  const { data, error, fetchStatus } = query.state;
  const live = query.isActive() && query.observers.some(({ options }) => options.refetchInterval);
  const hangs = fetchStatus === "fetching" && Date.now() - (askedAt.get(query) ?? Date.now()) > patienceMillis;
  return live && data !== undefined && (error !== null || hangs);
}

function look() {
  const times = cache.findAll({ predicate: isStale }).map(({ state }) => state.dataUpdatedAt);
  const oldest = times.length ? Math.min(...times) : 0;
  if (oldest !== staleSince.get()) staleSince.set(oldest);
}

cache.subscribe((event) => {
  const action = event.type === "updated" ? event.action.type : undefined;
  if (action === "fetch") askedAt.set(event.query, Date.now());
  const recovers = staleSince.get() > 0 && (action === "success" || event.type === "observerRemoved");
  if (action === "error" || recovers) queueMicrotask(look);
});
setInterval(look, 1000);
