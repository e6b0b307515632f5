import { api, call, pathOf } from "@/api/client";
import { downloads } from "@/api/downloads";
import { getEntry } from "@/api/queries";
import type { Entry, EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { download } from "@/lib/bytes";
import { useScope } from "@/lib/useScope";
import { t } from "./strings";

/** The view of an own file as instances get it. It has no file while that is loading or masked. */
export interface AsDelivered {
  file?: EntryDetail;
}

/** Saves the exact bytes of what the panel shows of an entry. Those of a secret need it to be revealed. */
export function useDownload(entry: Entry, revealed: EntryDetail | undefined, delivered: AsDelivered | undefined) {
  const { kind, name, own, draft, inherited, secret } = entry;
  const scope = useScope();
  const exists = draft !== "deleted" || Boolean(inherited);

  async function read() {
    if (delivered?.file) return delivered.file;
    if (!revealed) return getEntry(scope.name, { kind, name, own, draft: true });
    if (!draft && !revealed.draft) return revealed;
    // It may have been edited since it was revealed.
    const params = { path: pathOf(scope.name), query: { kind, name, own, draft: true } };
    return call(api.POST("/api/v1/scopes/{app}/{version}/{env}/reveal", { params }));
  }

  const save = useAction({
    mutationFn: async () => {
      const { name: readAs, content, revision } = await read();
      download(readAs, content ?? "");
      // The delivered text does not take the place of a copy of the own one.
      const hasOwnCopy = delivered && downloads.get(scope.name, name) !== undefined;
      if (kind === "file" && !hasOwnCopy) downloads.keep(scope.name, name, revision);
    },
  });
  const isFragment = kind === "file" && own && inherited;
  return {
    save,
    possible: delivered ? Boolean(delivered.file) : Boolean(revealed) || (exists && !secret),
    label: t(delivered ? "downloadDelivered" : isFragment ? "downloadOwn" : "download"),
  };
}
