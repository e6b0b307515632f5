import { session } from "./session";

/** Stands for a zip of the whole scope, among the names of its files. */
export const wholeScope = "";

const keyOf = (what: "downloaded" | "uploaded", scope: string, file: string) =>
  `rollcall.${what}.${JSON.stringify([session.get()?.name, scope, file])}`;

/**
 * The revision that the user's copy of a file stems from, which is the base for its uploads. It outlasts an upload,
 * since a merge brings the others' changes into the draft and not into the copy.
 */
export const downloads = {
  get(scope: string, file: string) {
    const kept = localStorage.getItem(keyOf("downloaded", scope, file));
    return kept === null ? undefined : Number(kept);
  },
  /** Identifies what the copy held at its last upload. */
  uploaded: (scope: string, file: string) => localStorage.getItem(keyOf("uploaded", scope, file)) ?? undefined,
  keep(scope: string, file: string, revision: number, uploaded?: string) {
    localStorage.setItem(keyOf("downloaded", scope, file), String(revision));
    if (uploaded) localStorage.setItem(keyOf("uploaded", scope, file), uploaded);
    else localStorage.removeItem(keyOf("uploaded", scope, file));
  },
};
