import { Code, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { EntryDiff } from "@/api/schema";
import { TextDiff } from "@/editor";
import { describeLineEnds, lineEndsIn } from "@/lib/lines";
import { spellRef, useUrlState } from "@/lib/urls";
import { ChangeTag } from "./ChangeTag";
import { KeyDiffTable } from "./KeyDiffTable";
import { usePaged } from "./Pager";
import { t } from "./strings";
import { Tag } from "./Tag";

interface Props {
  entries: EntryDiff[];
  /** Buttons for an entry's heading. */
  actions?: (entry: EntryDiff) => ReactNode;
}

/** The differences of entries, each side by side or by key. */
export function DiffList({ entries, actions }: Props) {
  const [shown, pager] = usePaged(entries, 10);
  return (
    <Stack>
      {shown.map((entry) => (
        <EntryDifference key={spellRef(entry)} entry={entry} actions={actions?.(entry)} />
      ))}
      {pager}
    </Stack>
  );
}

/** The diff view shows lines without their ends, so a change of those is told in words. */
function lineEndNote({ oldText, newText }: EntryDiff) {
  if (!oldText || !newText || oldText === newText) return undefined;
  const [before, after] = [describeLineEnds(oldText), describeLineEnds(newText)];
  const sameLines = oldText.replace(/\r\n?/g, "\n") === newText.replace(/\r\n?/g, "\n");
  const bothHaveEnds = lineEndsIn(oldText).length > 0 && lineEndsIn(newText).length > 0;
  return sameLines || (bothHaveEnds && before !== after) ? t("lineEndsChange", { before, after }) : undefined;
}

function EntryDifference({ entry, actions }: { entry: EntryDiff; actions: ReactNode }) {
  const [params, update] = useUrlState();
  const view = params.get("diff") === "keys" ? "keys" : "text";
  const { name, oldText, newText, keys = [] } = entry;
  const notes = [entry.secret && t("secretDiff"), lineEndNote(entry), ...(entry.notes ?? [])].filter(Boolean);

  function difference() {
    if (view === "keys" && keys.length > 0) return <KeyDiffTable name={name} keys={keys} />;
    if ((oldText ?? "") !== (newText ?? "")) {
      return <TextDiff name={name} before={oldText ?? ""} after={newText ?? ""} format={entry.format} />;
    }
    return (
      entry.unified && (
        <Code block mah={480} tabIndex={0}>
          {entry.unified}
        </Code>
      )
    );
  }

  return (
    <Stack gap={6} role="group" aria-label={name}>
      <Group gap="xs">
        <strong className="mono wrap">{name}</strong>
        {entry.kind === "item" && <Tag>{t("item")}</Tag>}
        <ChangeTag change={entry.change} />
        <Group gap="xs" ml="auto">
          {actions}
          {keys.length > 0 && (
            <SegmentedControl
              size="xs"
              aria-label={t("diffView")}
              value={view}
              onChange={(diff) => update({ diff }, { replace: true })}
              data={[
                { value: "text", label: t("asText") },
                { value: "keys", label: t("byKey") },
              ]}
            />
          )}
        </Group>
      </Group>
      {notes.length > 0 && (
        <Text size="sm" c="dimmed" className="wrap">
          {notes.join("\n")}
        </Text>
      )}
      {difference()}
    </Stack>
  );
}
