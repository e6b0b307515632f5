import type { Ref } from "@/lib/urls";
import { amending } from "./amending";
import { api, call, pathOf } from "./client";
import type { DraftRequest, SettleRequest } from "./schema";
import { unsaved } from "./unsaved";

export const saveDraft = (scope: string, body: DraftRequest) =>
  call(api.PUT("/api/v1/scopes/{app}/{version}/{env}/draft", { params: { path: pathOf(scope) }, body }));

export async function settleDraft(scope: string, body: SettleRequest & Ref) {
  await call(api.POST("/api/v1/scopes/{app}/{version}/{env}/draft/settle", { params: { path: pathOf(scope) }, body }));
  unsaved.forget(scope, body);
}

/** Discards one change or, with no entry, the whole draft. */
export async function discardDraft(scope: string, entry?: Ref) {
  const query = entry && { kind: entry.kind, name: entry.name };
  const left = await call(
    api.DELETE("/api/v1/scopes/{app}/{version}/{env}/draft", { params: { path: pathOf(scope), query } }),
  );
  for (const typed of entry ? [entry] : unsaved.in(scope)) unsaved.forget(scope, typed);
  if (left.changes.length === 0) amending.forget(scope);
}
