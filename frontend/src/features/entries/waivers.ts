import { problemOf } from "@/api/client";
import type { Change } from "@/api/schema";
import { t } from "./strings";

export type Waived = Pick<Change, "literal" | "secret">;

export interface Waiver {
  label: string;
  /** What each refused entry, by its name, must say of itself. */
  byName: Map<string, Waived>;
}

/** How changes that were refused for the sake of a secret can be taken all the same, if they can. */
export function waiverFor(error: Error | null): Waiver | undefined {
  const findings = problemOf(error)?.findings ?? [];
  const kind = findings.find(({ waiver }) => waiver)?.waiver;
  if (!kind) return undefined;
  const waived = kind === "plain" ? { secret: false } : { literal: true };
  return {
    label: t(kind === "plain" ? "waivePlain" : "waiveLiteral"),
    byName: new Map(findings.filter(({ waiver }) => waiver === kind).map(({ name = "" }) => [name, waived])),
  };
}
