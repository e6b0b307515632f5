export const lineEndsIn = (text: string): string[] => text.match(/\r\n?|\n/g) ?? [];

const names: Record<string, string> = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/** Reads "LF", "CRLF" or, for a mix, "CRLF + LF". It is empty for a single line. */
export const describeLineEnds = (text: string) =>
  [...new Set(lineEndsIn(text))]
    .map((end) => names[end])
    .sort()
    .join(" + ");
