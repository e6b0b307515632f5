import { Button, Code, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { EntryDiff } from "@/api/schema";
import { type Source, useWholeTexts, type WholeTexts } from "@/api/wholeTexts";
import { TextDiff } from "@/editor";
import { describeLineEnds, lineEndsIn, sideOfUnified } from "@/lib/lines";
import { splitName } from "@/lib/overrides";
import { say } from "@/lib/phrases";
import { spellRef, useUrlState } from "@/lib/urls";
import { ChangeTag } from "./ChangeTag";
import { ForTag, spellName } from "./EntryName";
import { KeyDiffTable } from "./KeyDiffTable";
import { Notice } from "./Notice";
import { usePaged } from "./Pager";
import { ProblemAlert } from "./ProblemAlert";
import { t } from "./strings";
import { Tag } from "./Tag";

interface Props {
  entries: EntryDiff[];
  /** Where the texts come from that the entries were sent without. */
  source?: Source<EntryDiff[]>;
  /** Buttons for an entry's heading. */
  actions?: (entry: EntryDiff) => ReactNode;
}

/** The differences of entries, each side by side or by key. One with `sameAs` starts as a reference to that scope. */
export function DiffList({ entries, source, actions }: Props) {
  const [shown, pager] = usePaged(entries, 10);
  return (
    <Stack>
      {shown.map((entry) => (
        <EntryDifference key={spellRef(entry)} entry={entry} source={source} actions={actions?.(entry)} />
      ))}
      {pager}
    </Stack>
  );
}

function lineEndChange(oldText = "", newText = "") {
  if (!oldText || !newText || oldText === newText) return undefined;
  const [before, after] = [describeLineEnds(oldText), describeLineEnds(newText)];
  const sameLines = oldText.replace(/\r\n?/g, "\n") === newText.replace(/\r\n?/g, "\n");
  const bothHaveEnds = lineEndsIn(oldText).length > 0 && lineEndsIn(newText).length > 0;
  return sameLines || (bothHaveEnds && before !== after) ? { before, after } : undefined;
}

/** The diff view shows lines without their ends, so a change of those is told in words. */
function lineEndNote({ kind, oldText, newText, unified }: EntryDiff) {
  if (oldText !== undefined) {
    const change = lineEndChange(oldText, newText);
    return change && t("lineEndsChange", change);
  }
  // An item's unified diff ends its value with a line feed that the value does not have.
  if (!unified || kind === "item") return undefined;
  const change = lineEndChange(sideOfUnified(unified, "-"), sideOfUnified(unified, "+"));
  return change && t("lineEndsChangeHere", change);
}

function renameNotes({ from, edited, usedBy }: EntryDiff) {
  if (!from) return [];
  return [
    t(edited ? "renamedAndEdited" : "onlyRenamed"),
    usedBy && t("referencesFollow", { files: usedBy.map((file) => spellName(file)).join(", ") }),
  ];
}

function WholeTextsButton({ texts }: { texts: WholeTexts }) {
  if (texts.outdated) {
    return (
      <Notice tone="warn">
        {t("diffOutdated")}
        <Group>
          <Button variant="default" size="xs" onClick={texts.refresh}>
            {t("showCurrentDiff")}
          </Button>
        </Group>
      </Notice>
    );
  }
  return (
    <>
      <ProblemAlert error={texts.error} />
      <Group>
        <Button variant="default" size="xs" loading={texts.loading} onClick={texts.load}>
          {t("showWholeTexts")}
        </Button>
      </Group>
    </>
  );
}

interface EntryProps {
  entry: EntryDiff;
  source?: Source<EntryDiff[]>;
  actions: ReactNode;
}

function EntryDifference({ entry, source, actions }: EntryProps) {
  const [params, update] = useUrlState();
  const view = params.get("diff") === "keys" ? "keys" : "text";
  const texts = useWholeTexts(entry, source);
  const [unfolded, setUnfolded] = useState(false);
  const { name, oldText, newText, keys = [] } = texts.entry;
  const { base, selectors } = splitName(name);
  const folded = Boolean(entry.sameAs && entry.unified) && !unfolded;
  const notes = [
    ...renameNotes(entry),
    entry.for && t("whatTheyGet"),
    entry.secret && t("secretDiff"),
    lineEndNote(texts.entry),
    ...(entry.notePhrases?.map((note) => say(note)) ?? entry.notes ?? []),
  ].filter(Boolean);

  function difference() {
    if (folded) {
      return (
        <Group gap="xs">
          <Text size="sm" className="wrap">
            {t("sameAs", { scope: entry.sameAs ?? "" })}
          </Text>
          <Button variant="default" size="compact-xs" onClick={() => setUnfolded(true)}>
            {t("showHere")}
          </Button>
        </Group>
      );
    }
    if (view === "keys" && keys.length > 0) return <KeyDiffTable name={spellName(name)} keys={keys} />;
    if ((oldText ?? "") !== (newText ?? "")) {
      return <TextDiff name={spellName(name)} before={oldText ?? ""} after={newText ?? ""} format={entry.format} />;
    }
    return (
      <>
        {entry.unified && (
          <Code block mah={480} tabIndex={0}>
            {entry.unified}
          </Code>
        )}
        {texts.offered && <WholeTextsButton texts={texts} />}
      </>
    );
  }

  return (
    <Stack gap={6} role="group" aria-label={spellName(name)}>
      <Group gap="xs">
        <strong className="mono wrap">{entry.from ? `${splitName(entry.from).base} → ${base}` : base}</strong>
        <ForTag selectors={selectors} />
        {entry.kind === "item" && <Tag>{t("item")}</Tag>}
        <ChangeTag change={entry.change} override={selectors.length > 0} />
        <Group gap="xs" ml="auto">
          {actions}
          {!folded && keys.length > 0 && (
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
