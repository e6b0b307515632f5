import type { Phrase } from "@/api/schema";
import { nameOfActor } from "./actors";
import { formatDuration, formatNumber, formatTime, type TimeUnit } from "./format";
import { language } from "./i18n";
import type { Entry } from "./phrasebook";

let book = new Map<string, Entry>();

/** The API's fields for a phrase are called phrase, or end in Phrase or Phrases. */
function holdsPhrase(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([name, inner]) => /phrases?$/i.test(name) || holdsPhrase(inner));
}

/** Loads the phrasebook for the first answer that needs it. It is large, and many visits meet no message. */
export async function prepareToSay(answer: unknown) {
  if (book.size > 0 || !holdsPhrase(answer)) return;
  // Without it the messages stay English, and the next answer tries again.
  book = await import("./phrasebook").then(({ entries }) => entries).catch(() => book);
}

const placeholder = /%\{(\w+)(?::(\w+))?\}/g;

const secondsIn: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** Reads a duration as Go writes it, such as 1h30m0s. */
const secondsOf = (duration: string) =>
  [...duration.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (secondsIn[unit] ?? 0),
    0,
  );

function argument(arg: Phrase, kind: string | undefined, unit: TimeUnit | undefined) {
  const { text } = arg;
  switch (kind) {
    case "time":
      return Number.isNaN(Date.parse(text)) ? text : formatTime(text);
    case "duration":
      return formatDuration(secondsOf(text), unit);
    case "seconds":
      return formatDuration(Number(text), unit);
    case "number":
      return formatNumber(Number(text));
    case "term":
      return say({ code: `term-${text}`, ...arg });
    default:
      return arg.code ? say(arg, "", unit) : nameOfActor(text);
  }
}

/**
 * Words a message of the server in the user's language and time zone, with durations in `unit` if there is one.
 * A message that has no code, or one that this console does not know, stays `english`.
 */
export function say(phrase: Phrase | undefined, english = "", unit?: TimeUnit): string {
  if (!phrase) return english;
  const entry = book.get(phrase.code ?? "");
  if (!entry) return phrase.text;
  const template = language.get() === "en" ? (entry.console ?? entry.en) : entry.zh;
  const { args = {} } = phrase;
  // A replica of another version may send other arguments.
  if ([...template.matchAll(placeholder)].some(([, name = ""]) => !args[name])) return phrase.text;
  return template.replace(placeholder, (_, name: string, kind?: string) =>
    argument(args[name] ?? { text: "" }, kind, unit),
  );
}

/** A message and those inside it, the outermost first. */
const partsOf = (phrase: Phrase | undefined): Phrase[] =>
  phrase ? [phrase, ...Object.values(phrase.args ?? {}).flatMap(partsOf)] : [];

/** The message with one of these codes, be it the whole phrase or a part of it. */
export const partOf = (phrase: Phrase | undefined, ...codes: string[]) =>
  partsOf(phrase).find(({ code = "" }) => codes.includes(code));

/** The heading that a refusal has in place of its kind's. */
export const headingOf = (phrase: Phrase | undefined) =>
  partsOf(phrase)
    .map(({ code = "" }) => book.get(code)?.heading)
    .find(Boolean);
