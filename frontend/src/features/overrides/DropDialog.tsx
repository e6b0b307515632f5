import { saveDraft } from "@/api/drafts";
import type { Change, OverrideEntry } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { useHold } from "@/features/entries/holding";
import { groupBy } from "@/lib/groups";
import { baseOf, splitName } from "@/lib/overrides";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Matching } from "./SelectorField";
import { ownRef, type Setting, settingsIn, useOverrides } from "./settings";
import { t } from "./strings";

interface Props {
  title: string;
  /** Of one selector. */
  settings: Setting[];
  onDropped?: () => void;
  onClose: () => void;
}

/** The outermost list that a key leads into, or else the key. */
const listAround = (key: string) => key.replace(/(?<=.)\[\d+\].*$/, "");

function dropFrom(entry: OverrideEntry, dropped: Setting[]): Change {
  const keys = dropped.flatMap(({ key }) => key ?? []);
  const kept = (entry.keys ?? []).filter(({ key }) => !keys.includes(key)).map(({ key }) => listAround(key));
  if (kept.length === 0) return { ...ownRef(entry), delete: true };
  // A list goes with its last item, or an empty one would replace the file's.
  const emptiesList = (key: string) => entry.nested && !kept.includes(listAround(key));
  const names = new Set(keys.map((key) => (emptiesList(key) ? listAround(key) : key)));
  return { ...ownRef(entry), edits: [...names].map((key) => ({ key, delete: true })) };
}

/** Drops settings of an override in the draft. An entry's override goes with the last of its keys. */
export function DropDialog({ title, settings, onDropped, onClose }: Props) {
  useHold();
  const scope = useScope();
  const byEntry = [...groupBy(settings, ({ entry }) => entry)];

  async function drop() {
    await saveDraft(scope.name, {
      changes: byEntry.map(([entry, dropped]) => dropFrom(entry, dropped)),
      starts: byEntry.map(([, dropped]) => ({ base: dropped[0]?.base })),
    });
    for (const [entry] of byEntry) unsaved.forget(scope.name, ownRef(entry));
    onDropped?.();
  }

  return (
    <ActionDialog
      title={title}
      verb={t("drop")}
      danger
      disabled={settings.length === 0}
      action={drop}
      onClose={onClose}
    >
      {t("dropHint")}
      <Matching selector={settings[0]?.override.for ?? ""} />
    </ActionDialog>
  );
}

/** Drops all of the scope's own override that an entry's name stands for. */
export function DropEntryDialog({ entry, ...rest }: { entry: Ref } & Pick<Props, "onDropped" | "onClose">) {
  const { base, selectors } = splitName(entry.name);
  const settings = settingsIn(useOverrides().data, baseOf(entry));
  const own = settings.filter((one) => one.entry.entry === entry.name && !one.entry.from);
  return <DropDialog title={t("dropOne", { name: base, selector: selectors.join() })} settings={own} {...rest} />;
}
