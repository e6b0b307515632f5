// The server decides what a user may do. This only keeps the console from offering what it would refuse.
import { useSignal } from "@/lib/signal";
import type { Grant, ScopeDetail } from "./schema";
import { session } from "./session";

export type Role = Grant["role"];

/** Each may do all that those before it may. */
export const roles: Role[] = ["viewer", "editor", "publisher", "owner", "admin"];

export const atLeast = (role: string | undefined, needed: Role) => roles.indexOf(role as Role) >= roles.indexOf(needed);

export const isEditable = (scope: ScopeDetail) => !scope.archived && atLeast(scope.role, "editor");

/** Whether a pattern, written out in full, matches a scope or all that another pattern matches. */
export const covers = (pattern: string, scope: string) =>
  new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, "[^/]*")}$`).test(scope);

/** Whether the user may reveal the secrets of some scope. */
export const useMayReveal = () =>
  useSignal(session)?.grants.some(({ role, reveal }) => reveal || role === "admin") ?? false;

/** Returns a function that says whether the user has a role on a scope or a pattern or, given neither, anywhere. */
export function useMay() {
  const user = useSignal(session);
  return (needed: Role, scope?: string) =>
    scope === undefined
      ? atLeast(user?.role, needed)
      : (user?.grants.some((grant) => atLeast(grant.role, needed) && covers(grant.scope, scope)) ?? false);
}
