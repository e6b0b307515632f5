import { type QueryKey, type UseQueryOptions, useQuery } from "@tanstack/react-query";

/** A save was held back, since what it would replace is not what the user has been shown. */
export class Overtaken extends Error {}

const same = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Guards a form whose save takes the place of whatever has its name. `find` picks that out of a list, and `opened` is
 * what the form was filled from. `replaced` is then what the user has not chosen to edit, and must be asked about.
 */
export function useReplacing<List, Key extends QueryKey, Found>(
  query: UseQueryOptions<List, Error, List, Key>,
  find: (list: List) => Found | undefined,
  opened?: Found,
) {
  const list = useQuery(query);
  const shown = list.data === undefined ? undefined : find(list.data);
  return {
    replaced: same(shown, opened) ? undefined : shown,
    /** Saves, unless a fresh read finds something else there. */
    async guarded<Result>(save: () => Promise<Result>) {
      const { data } = await list.refetch({ throwOnError: true });
      const present = data === undefined ? undefined : find(data);
      if (present !== undefined && !same(present, shown)) throw new Overtaken();
      return save();
    },
  };
}
