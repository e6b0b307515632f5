import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, call, pathOf } from "@/api/client";
import { poll } from "@/api/queries";
import type { Override, OverrideEntry, OverrideList } from "@/api/schema";
import { type Ref, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";

export const overridesQuery = (scope: string, draft: boolean) =>
  queryOptions({
    queryKey: ["overrides", scope, draft],
    queryFn: () =>
      call(
        api.GET("/api/v1/scopes/{app}/{version}/{env}/overrides", {
          params: { path: pathOf(scope), query: { draft } },
        }),
      ),
    // Whom they match changes without a release.
    refetchInterval: ({ state }) => (state.data?.overrides.length ? poll.costly : false),
  });

/** The current scope's overrides, with the user's draft. */
export const useOverrides = () => useQuery(overridesQuery(useScope().name, true));

/** One thing that an override sets: a key, an item or a whole file. A secret file's keys are not told apart. */
export interface Setting {
  override: Override;
  entry: OverrideEntry;
  key?: string;
  value?: string;
  /** When it expires. */
  endsAt?: string;
  /** The base for a change to it. One that is in the draft has none, since it keeps the draft's. */
  base?: number;
}

/** All that the overrides set, or what they set in one entry, the strongest first. */
export function settingsIn(list: OverrideList | undefined, of?: Ref): Setting[] {
  return (list?.overrides ?? []).flatMap((override) =>
    override.entries
      .filter((entry) => !of || spellRef(entry) === spellRef(of))
      .flatMap((entry) => {
        const whole = { override, entry, endsAt: entry.endsAt, base: entry.draft ? undefined : list?.revision };
        return entry.keys?.length ? entry.keys.map((key) => ({ ...whole, ...key })) : { ...whole, value: entry.value };
      }),
  );
}

export const settingId = ({ entry, key }: Setting) => JSON.stringify([entry.kind, entry.entry, entry.from, key]);

/** The override as an entry in its own right. */
export const ownRef = ({ kind, entry }: OverrideEntry): Ref => ({ kind, name: entry });

/** The scope itself has it, and the draft leaves it there. */
export const isOwn = ({ from, draft }: OverrideEntry) => !from && draft !== "deleted";

/** An entry's overrides, of all selectors and scopes. */
export const overridesOf = (list: OverrideList | undefined, of: Ref) =>
  list?.overrides.flatMap(({ entries }) => entries.filter((entry) => spellRef(entry) === spellRef(of))) ?? [];

/** When the first of an override's settings expires. */
export const firstEnd = ({ endsAt, keys = [] }: OverrideEntry) =>
  endsAt ?? keys.flatMap((key) => key.endsAt ?? []).sort((a, b) => Date.parse(a) - Date.parse(b))[0];
