import type { Finding, Key, KeyEdit } from "@/api/schema";
import { partOf } from "@/lib/phrases";

/** A key of the table. One that a schema requires, and that the file lacks, has no value. */
export interface KeyRow extends Omit<Key, "value"> {
  value?: string;
  findings: Finding[];
}

/** The own keys as they are written, with what the delivered file says of them, and then the inherited ones. */
export function withInherited(own: Key[], delivered: Key[] = []): Key[] {
  const byName = new Map(delivered.map((key) => [key.key, key]));
  const described = own.map((key) => {
    const known = byName.get(key.key);
    byName.delete(key.key);
    return known && !known.writtenIn ? { ...key, overrides: known.overrides, items: known.items } : key;
  });
  return [...described, ...[...byName.values()].filter(({ writtenIn }) => writtenIn)];
}

const isBelow = (key: string, outer: string) => key.startsWith(`${outer}.`) || key.startsWith(`${outer}[`);

function rowsConcerned(rows: KeyRow[], { key, line }: Finding) {
  if (!key) return rows.filter((row) => row.line === line && !row.writtenIn);
  const named = rows.find((row) => row.key === key);
  return named ? [named] : rows.filter((row) => isBelow(row.key, key));
}

/** Gives each finding to the row of its key, to the first of its map or list, or to that of its line. */
export function withFindings(keys: Key[], findings: Finding[] = []): KeyRow[] {
  const rows: KeyRow[] = keys.map((key) => ({ ...key, findings: [] }));
  const missing: KeyRow[] = [];
  for (const finding of findings) {
    const [row] = [...rowsConcerned(rows, finding), ...missing.filter(({ key }) => key === finding.key)];
    if (row) row.findings.push(finding);
    else if (finding.key && partOf(finding.phrase, "schema-key-missing")) {
      missing.push({ key: finding.key, line: 0, findings: [finding] });
    }
  }
  return [...missing, ...rows];
}

/** Adds a row, with no value, for each key that only overrides for some instances have. */
export function withOverridden(rows: KeyRow[], overridden: Iterable<string | undefined>): KeyRow[] {
  const lacking = new Set(overridden);
  if (lacking.size === 0) return rows;
  for (const { key } of rows) lacking.delete(key);
  return [...rows, ...[...lacking].flatMap((key) => (key === undefined ? [] : { key, line: 0, findings: [] }))];
}

/** The deletions after which an own key is inherited again. A list goes whole, and in properties key by key. */
export function editsToInherit({ key, overrides }: KeyRow, keys: Key[], format?: string): KeyEdit[] {
  const whole = overrides?.key;
  if (!whole) return [{ key, delete: true }];
  if (format !== "properties") return [{ key: whole, delete: true }];
  const parts = keys.filter((other) => !other.writtenIn && other.overrides?.key === whole);
  return parts.map((part) => ({ key: part.key, delete: true }));
}
