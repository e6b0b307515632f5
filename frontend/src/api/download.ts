import { save } from "@/lib/bytes";
import { call, Unreachable } from "./client";
import type { Problem } from "./schema";
import { useAction } from "./useAction";

/** A file's transfer that began and did not end. */
export class BrokenTransfer extends Error {}

/** A request of `api` with `parseAs: "stream"`. */
type FileRequest = Promise<{ error?: Problem; response: Response }>;

async function saveWhole(request: FileRequest) {
  // An empty file has no data, which would pass for no answer.
  const response = await call(
    request.then((answer) => ({ ...answer, data: answer.response.ok ? answer.response : undefined })),
  );
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
  // Such as the login page of a proxy.
  if (!name) throw new Unreachable(`HTTP ${response.status}`);
  const content = await response.blob().catch(() => undefined);
  if (!content) throw new BrokenTransfer();
  save(name, content);
}

/**
 * Saves a file that the server streams, once all of it has come. Behind a plain link, the page would learn
 * of neither a refusal nor a broken transfer. Show its error with `DownloadProblem`.
 */
export const useDownload = <Input = void>(request: (input: Input) => FileRequest) =>
  useAction({ mutationFn: (input: Input) => saveWhole(request(input)) });
