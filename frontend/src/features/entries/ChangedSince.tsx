import { Radio, Stack } from "@mantine/core";
import type { EntryDiff } from "@/api/schema";
import { DiffList } from "@/ui/DiffList";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

interface Props {
  /** The oldest revision from which the user's files may have been taken. */
  base: number;
  changes: EntryDiff[];
  overwrites: boolean;
  onChange: (overwrites: boolean) => void;
}

/** Shows what has been published since the user's copies were taken, and asks whether those are to undo it. */
export function ChangedSince({ base, changes, overwrites, onChange }: Props) {
  if (changes.length === 0) return null;
  return (
    <>
      <Notice tone="warn" title={t("changedSince", { base })}>
        <Radio.Group
          aria-label={t("changedSince", { base })}
          value={overwrites ? "overwrite" : "merge"}
          onChange={(way) => onChange(way === "overwrite")}
        >
          <Stack gap={6}>
            <Radio value="merge" label={t("keepTheirChanges")} />
            <Radio value="overwrite" label={t("overwriteTheirChanges")} />
          </Stack>
        </Radio.Group>
      </Notice>
      <DiffList entries={changes} />
    </>
  );
}
