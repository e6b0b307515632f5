import { Checkbox } from "@mantine/core";
import type { EntryDiff, ScopeOutcome } from "@/api/schema";
import { RenameCheckbox } from "@/features/rename/RenameCheckbox";
import { hasSelector } from "@/lib/overrides";
import { listSome } from "@/lib/text";
import { spellName } from "@/ui/EntryName";
import { Notice } from "@/ui/Notice";
import { countInstances } from "./reach";
import { t } from "./strings";

/** With an override its instances lose no file, unless that override was all that they had of it. */
function isLoss({ kind, name, change, emptied, oldText, newText }: EntryDiff) {
  const fallsBack = hasSelector({ name }) && !(oldText && !newText);
  return kind === "file" && ((change === "deleted" && !fallsBack) || emptied);
}

/** Holds its form back until the user agrees to the files that a publish empties, deletes or renames. */
export function LossCheckbox({ outcomes }: { outcomes: ScopeOutcome[] }) {
  return (
    <>
      <ContentCheckbox outcomes={outcomes} />
      <RenameCheckbox outcomes={outcomes} />
    </>
  );
}

function ContentCheckbox({ outcomes }: { outcomes: ScopeOutcome[] }) {
  const losing = outcomes.filter(({ diff }) => diff.some(isLoss));
  const names = [...new Set(losing.flatMap(({ diff }) => diff.filter(isLoss).map(({ name }) => spellName(name))))];
  if (names.length === 0) return null;
  return (
    <Notice tone="warn" title={t("loss", { count: names.length, names: listSome(names, 20) })}>
      <Checkbox key={names.join("\n")} required label={t("acceptLoss", { count: countInstances(losing) })} />
    </Notice>
  );
}
