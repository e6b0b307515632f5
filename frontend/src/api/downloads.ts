import { session } from "./session";

/** Stands for a zip of the whole scope, among the names of its files. */
export const wholeScope = "";

const keyOf = (scope: string, file: string) =>
  `rollcall.downloaded.${JSON.stringify([session.get()?.name, scope, file])}`;

/** The revision at which this browser last downloaded a file, which is the base for its next upload. */
export const downloads = {
  get(scope: string, file: string) {
    const kept = localStorage.getItem(keyOf(scope, file));
    return kept === null ? undefined : Number(kept);
  },
  keep: (scope: string, file: string, revision: number) => localStorage.setItem(keyOf(scope, file), String(revision)),
  forget: (scope: string, file: string) => localStorage.removeItem(keyOf(scope, file)),
};
