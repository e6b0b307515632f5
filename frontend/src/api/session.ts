import { signal, useSignal } from "@/lib/signal";
import { api, call, loginNeeded, newWriteId, Unanswered, writeIdHeader } from "./client";
import type { Credentials, Session } from "./schema";

/** The last session. It outlasts an expiry, so that the page behind the login keeps its state. */
export const session = signal<Session | undefined>(undefined);

function begin(started: Session) {
  const previous = session.get();
  if (previous && previous.name !== started.name) location.reload();
  session.set(started);
  loginNeeded.set(false);
  return started;
}

export const resumeSession = async () => begin(await call(api.GET("/api/v1/session")));

function sendAs(sender: Session | undefined, request: Request) {
  request.headers.set("X-CSRF-Token", sender?.csrfToken ?? "");
  return fetch(request);
}

/**
 * Sends a write with the session's CSRF token. A login in another tab replaces the cookie, and the server then
 * refuses this tab's token before it does anything. The write is sent again only if the same person logged in.
 */
async function write(request: Request) {
  const sender = session.get();
  const response = await sendAs(sender, request.clone());
  if (!sender || response.status !== 403) return response;
  const current = await resumeSession().catch(() => sender);
  const renewed = current.name === sender.name && current.csrfToken !== sender.csrfToken;
  return renewed ? sendAs(current, request) : response;
}

/** Sends a write under an id, by which the server can tell what became of it if no whole answer of its own comes. */
async function writeUnderId(request: Request) {
  const id = request.headers.get(writeIdHeader) ?? newWriteId();
  request.headers.set(writeIdHeader, id);
  const response = await write(request).catch(() => undefined);
  const body = await response?.blob().catch(() => undefined);
  const refused = response?.headers.get("Content-Type")?.startsWith("application/problem+json");
  // If it is settled, the browser has sent it twice, and the first answer is the one that was lost.
  const answered = response?.ok || (refused && !response?.headers.has("X-Write-Settled"));
  if (!answered || !body) throw new Unanswered(id);
  return new Response(body, response);
}

api.use({
  onRequest({ request, schemaPath }) {
    if (request.method === "GET") return undefined;
    // Asking about a write takes the session that these begin and end.
    return schemaPath === "/api/v1/session" ? write(request) : writeUnderId(request);
  },
});

export const logIn = async (body: Credentials) => begin(await call(api.POST("/api/v1/session", { body })));

export async function logOut() {
  await call(api.DELETE("/api/v1/session"));
  session.set(undefined);
  location.assign(document.baseURI);
}

export const useCanStoreSecrets = () => useSignal(session)?.secrets ?? false;
