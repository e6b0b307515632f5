/** The words of a list that was typed with commas or spaces between them. */
export const wordsIn = (text: string) => text.split(/[\s,，]+/).filter(Boolean);

/** The first few of a list that may be long. */
export const listSome = (names: string[], most = 5) =>
  names.slice(0, most).join(", ") + (names.length > most ? ", …" : "");

/** Drops the spaces and unseen marks that come along with a paste. */
export const trimPasted = (text: string) => text.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");

/** Finds what was typed in any letter case, as the server does. Its one group is the match. */
export function finderOf(typed: string) {
  const literal = trimPasted(typed).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // The flag leaves out Turkish.
  return new RegExp(`(${literal.replace(/[iIİı]/g, "[iİı]")})`, "iu");
}

let last = { typed: "", finder: finderOf("") };

export function includesText(text: string, typed: string) {
  // A filter asks for each of thousands of rows.
  if (last.typed !== typed) last = { typed, finder: finderOf(typed) };
  return last.finder.test(text);
}

/** Cuts a text's start so that its first match comes within `lead` characters. */
export function fromMatch(text: string, typed: string, lead: number) {
  const before = [...text.slice(0, Math.max(0, text.search(finderOf(typed))))];
  return before.length > lead ? `…${text.slice(before.slice(0, -lead).join("").length)}` : text;
}
