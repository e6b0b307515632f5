export const lineEndsIn = (text: string): string[] => text.match(/\r\n?|\n/g) ?? [];

const names: Record<string, string> = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/** Reads "LF", "CRLF" or, for a mix, "CRLF + LF". It is empty for a single line. */
export const describeLineEnds = (text: string) =>
  [...new Set(lineEndsIn(text))]
    .map((end) => names[end])
    .sort()
    .join(" + ");

/** The lines that a unified diff holds of the old text ("-") or of the new one ("+"), each with its own end. */
export function sideOfUnified(unified: string, sign: "-" | "+") {
  const lines = unified.split("\n").slice(2);
  const restore = (line: string, index: number) => {
    if (line[0] !== " " && line[0] !== sign) return "";
    const unended = lines[index + 1]?.startsWith("\\");
    return line.slice(1) + (unended ? "" : "\n");
  };
  return lines.map(restore).join("");
}
