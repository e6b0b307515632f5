import { problemOf } from "@/api/client";
import { publish } from "@/api/publish";
import type { Change, Phrase } from "@/api/schema";
import { partOf } from "@/lib/phrases";
import type { Upload } from "./useUploadStarts";

/** The refusal of a dry run, if it has one. */
const tryOut = (scope: string, changes: Change[], base?: number) =>
  publish(scope, { changes, base, dryRun: true }).then(
    () => undefined,
    (error: unknown) => error,
  );

/**
 * The refusal that a publish of these changes would get for their content, once they are merged with what their
 * copies lack. Each change has its upload at the same place.
 */
export async function checkUploads(scope: string, changes: Change[], uploads: Upload[]) {
  for (const base of new Set(uploads.map((upload) => upload.base))) {
    const group = changes.filter((_, at) => uploads[at]?.base === base);
    let refusal = await tryOut(scope, group, base);
    // What conflicts is stored unmerged.
    if (refusal && !problemOf(refusal)?.findings?.length) refusal = await tryOut(scope, group);
    // In a draft, the references to these follow them.
    const renamed = uploads.find((upload) => upload.base === base)?.renamedItems ?? [];
    const follows = (phrase?: Phrase) => renamed.includes(partOf(phrase, "names-no-item")?.args?.item?.text ?? "");
    // Saving the draft refuses those with a waiver itself.
    if (problemOf(refusal)?.findings?.some(({ waiver, phrase }) => !waiver && !follows(phrase))) return refusal;
  }
  return undefined;
}
