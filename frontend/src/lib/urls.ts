import { useSearchParams } from "react-router";
import type { KeyRef, Match } from "@/api/schema";

export type Ref = Pick<KeyRef, "kind" | "name">;

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) search.set(name, String(value));
  }
  return search.size ? `${path}?${search}` : path;
}

export const scopeUrl = (scope: string, page = "", query: Query = {}) =>
  withQuery(`/scopes/${scope}${page && `/${page}`}`, query);

export const entryUrl = (scope: string, { kind, name }: Ref, query: Query = {}) =>
  scopeUrl(scope, "", { [kind]: name, ...query });

export const reviewUrl = (id: number) => `/reviews/${id}`;

export const keyUrl = (scope: string, ref: KeyRef) => entryUrl(scope, ref, { view: ref.key && "keys", key: ref.key });

/** The line of an inherited match is none of the scope's own text. */
export const matchUrl = (match: Match) =>
  entryUrl(match.scope, match, { line: match.inheritedFrom ? undefined : match.line });

/** The entry that a URL names, as ?file=NAME or ?item=NAME. */
export function refIn(params: URLSearchParams): Ref | undefined {
  const kind = params.has("file") ? "file" : "item";
  const name = params.get(kind);
  return name ? { kind, name } : undefined;
}

/** The form in which the API lists entries. */
export const spellRef = ({ kind, name }: Ref) => `${kind}:${name}`;

/** Goes with any change of a filter, since the page that was reached no longer applies. */
export const fromTheTop = { page: undefined, before: undefined };

/** The URL's query as state. An empty value removes its parameter. Typing replaces the history's last entry. */
export function useUrlState() {
  const [params, setParams] = useSearchParams();
  const update = (changes: Query, options?: { replace: boolean }) =>
    setParams(withQuery("", { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }), options);
  return [params, update] as const;
}
