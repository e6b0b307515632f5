import type { Ref } from "@/lib/urls";
import { api, call, pathOf, writeIdHeader } from "./client";
import { receiptDespite } from "./receipts";
import type { Draft, DraftRequest, SettleRequest } from "./schema";
import { unsaved } from "./unsaved";

const route = "/api/v1/scopes/{app}/{version}/{env}/draft";

/** The draft as a write has left it, which is read afresh if the answer is lost. */
const draftAfter = (scope: string, write: Promise<Draft>) =>
  write.catch(async (error: unknown) => {
    await receiptDespite(error);
    return call(api.GET(route, { params: { path: pathOf(scope) } }));
  });

/** Saves under an id of the caller's, who must ask about it if no answer comes. */
export const trySave = (scope: string, body: DraftRequest, writeId?: string) =>
  call(api.PUT(route, { params: { path: pathOf(scope) }, body, headers: { [writeIdHeader]: writeId } }));

export const saveDraft = (scope: string, body: DraftRequest) => draftAfter(scope, trySave(scope, body));

export async function settleDraft(scope: string, body: SettleRequest & Ref) {
  await draftAfter(scope, call(api.POST(`${route}/settle`, { params: { path: pathOf(scope) }, body })));
  unsaved.forget(scope, body);
}

/** Discards one change or, with no entry, the whole draft. */
export async function discardDraft(scope: string, entry?: Ref) {
  const query = entry && { kind: entry.kind, name: entry.name };
  await draftAfter(scope, call(api.DELETE(route, { params: { path: pathOf(scope), query } })));
  for (const typed of entry ? [entry] : unsaved.in(scope)) unsaved.forget(scope, typed);
}
