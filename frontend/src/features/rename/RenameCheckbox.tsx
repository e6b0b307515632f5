import { Checkbox } from "@mantine/core";
import type { EntryDiff, ScopeOutcome } from "@/api/schema";
import { countInstances } from "@/features/publish/reach";
import { hasSelector } from "@/lib/overrides";
import { listSome } from "@/lib/text";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

/** The files that instances no longer find under their old names. */
const renamedFiles = (diff: EntryDiff[]) =>
  diff.filter(
    ({ kind, name, from }) =>
      kind === "file" && from && !hasSelector({ name }) && !diff.some((one) => one.kind === kind && one.name === from),
  );

/** Holds its form back until the user agrees that instances lose those names. */
export function RenameCheckbox({ outcomes }: { outcomes: ScopeOutcome[] }) {
  const losing = outcomes.filter(({ diff }) => renamedFiles(diff).length > 0);
  const files = losing.flatMap(({ diff }) => renamedFiles(diff));
  const names = [...new Set(files.map(({ from = "", name }) => t("fromTo", { from, to: name })))];
  if (names.length === 0) return null;
  return (
    <Notice tone="warn" title={t("loss", { count: names.length, names: listSome(names, 20) })}>
      <Checkbox key={names.join("\n")} required label={t("acceptLoss", { count: countInstances(losing) })} />
    </Notice>
  );
}
