import { api, call, pathOf } from "@/api/client";
import { downloads } from "@/api/downloads";
import { getEntry } from "@/api/queries";
import type { Entry, EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { download } from "@/lib/bytes";
import { useScope } from "@/lib/useScope";

/** Saves an entry's exact bytes, with what the draft has of it. Those of a secret need it to be revealed. */
export function useDownload({ kind, name, own, draft }: Entry, revealed: EntryDetail | undefined) {
  const scope = useScope();

  async function read() {
    if (!revealed) return getEntry(scope.name, { kind, name, own: true, draft: true });
    if (!draft && !revealed.draft) return revealed;
    // It may have been edited since it was revealed.
    const params = { path: pathOf(scope.name), query: { kind, name, own, draft: true } };
    return call(api.POST("/api/v1/scopes/{app}/{version}/{env}/reveal", { params }));
  }

  return useAction({
    mutationFn: async () => {
      const { content, revision } = await read();
      download(name, content ?? "");
      if (kind === "file") downloads.keep(scope.name, name, revision);
    },
  });
}
