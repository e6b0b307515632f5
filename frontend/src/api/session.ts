import { signal, useSignal } from "@/lib/signal";
import { api, call, csrfToken, loginNeeded } from "./client";
import type { Credentials, Session } from "./schema";

/** The last session. It outlasts an expiry, so that the page behind the login keeps its state. */
export const session = signal<Session | undefined>(undefined);

function begin(started: Session) {
  const previous = session.get();
  if (previous && previous.name !== started.name) location.reload();
  csrfToken.set(started.csrfToken ?? "");
  session.set(started);
  loginNeeded.set(false);
  return started;
}

export const resumeSession = async () => begin(await call(api.GET("/api/v1/session")));

export const logIn = async (body: Credentials) => begin(await call(api.POST("/api/v1/session", { body })));

export async function logOut() {
  await call(api.DELETE("/api/v1/session"));
  session.set(undefined);
  location.assign(document.baseURI);
}

export const useCanStoreSecrets = () => useSignal(session)?.secrets ?? false;
