import createClient from "openapi-fetch";
import { prepareToSay } from "@/lib/phrases";
import { signal } from "@/lib/signal";
import type { Problem, paths } from "./schema";

/** Where the server is, path prefix included, with no slash at the end. */
export const serverUrl = document.baseURI.replace(/\/$/, "");

export const api = createClient<paths>({ baseUrl: serverUrl });

/** False from a request that got no answer until one that gets any. */
export const reachable = signal(true);
/** True from a 401 until the next login. */
export const loginNeeded = signal(false);

/** The server's refusal of a request. */
export class Refusal extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** No answer came, or one that is not Rollcall's, such as a proxy's error page. */
export class Unreachable extends Error {}

/** A write got no answer, and may have been made all the same. */
export class Unanswered extends Unreachable {
  readonly writeId: string;

  constructor(writeId: string) {
    super();
    this.writeId = writeId;
  }
}

/** A write got no answer, and the server has since said that it was not made. */
export class NotDone extends Unreachable {}

export const writeIdHeader = "X-Write-Id";

// crypto.randomUUID is missing from a page that is served without TLS.
export const newWriteId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const problemOf = (error: unknown) => (error instanceof Refusal ? error.problem : undefined);

/** Whether a page must tell of an error itself. The frame tells of a lost connection and of an expired login. */
export const isNews = (error: unknown) => error instanceof Refusal && error.problem.code !== "unauthorized";

/** Turns an answer of `api` into its data, or throws a Refusal or Unreachable. */
export async function call<T>(request: Promise<{ data?: T; error?: Problem; response: Response }>): Promise<T> {
  const answer = await request.catch((error: unknown) => {
    reachable.set(false);
    throw error instanceof Unreachable ? error : new Unreachable();
  });
  reachable.set(answer.data !== undefined || answer.error?.code !== undefined);
  await prepareToSay(answer.data ?? answer.error);
  if (answer.data !== undefined) return answer.data;
  if (!answer.error?.code) throw new Unreachable(`HTTP ${answer.response.status}`);
  if (answer.error.code === "unauthorized") loginNeeded.set(true);
  throw new Refusal(answer.error);
}

/** The path parameters of a scope's operations. */
export function pathOf(scope: string) {
  const [app = "", version = "", env = ""] = scope.split("/");
  return { app, version, env };
}
