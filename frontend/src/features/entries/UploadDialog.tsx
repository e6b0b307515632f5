import { Checkbox, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { problemOf } from "@/api/client";
import { downloads } from "@/api/downloads";
import { saveDraft } from "@/api/drafts";
import { publish } from "@/api/publish";
import type { Change, EntryList } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { readBase64 } from "@/lib/bytes";
import { formatSize } from "@/lib/format";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { Tag } from "@/ui/Tag";
import { type Declared, FileFields, SecretField } from "./FileFields";
import type { Picked } from "./pickFiles";
import { ReplacedFiles } from "./ReplacedFiles";
import { t } from "./strings";
import { useUploadStarts } from "./useUploadStarts";
import { useWaiver } from "./useWaiver";

// The server's limits, checked here so that a wrong folder is not read into memory.
const limits = { file: 10 << 20, release: 64 << 20, entries: 5000 };
const litter = /(^|\/)(\.git|\.gitkeep|\.hg|\.svn|\.ds_store|__macosx|thumbs\.db|\._[^/]*|\.rollcall\.yaml)(\/|$)/i;

function overLimit(files: Picked[]) {
  const large = files.find(({ file }) => file.size > limits.file);
  if (large) return t("fileTooLarge", { name: large.name });
  const size = files.reduce((sum, { file }) => sum + file.size, 0);
  return size > limits.release || files.length > limits.entries ? t("uploadTooLarge") : undefined;
}

interface Props {
  picked: Picked[];
  list: EntryList;
  /** The stable revision when the page was opened. */
  openedAt: number;
  onAdded: (entry: Ref) => void;
  onClose: () => void;
}

export function UploadDialog({ picked, list, openedAt, onAdded, onClose }: Props) {
  const scope = useScope();
  const files = picked.filter(({ name }) => !litter.test(name)).sort((a, b) => a.name.localeCompare(b.name));
  const [shown, pager] = usePaged(files, 10);
  const [declared, setDeclared] = useState<Declared>({});
  const [hasErrors, setHasErrors] = useState(false);
  const [despiteErrors, setDespiteErrors] = useState(false);
  const names = new Set(files.map(({ name }) => name));
  const replaced = list.entries.filter(({ kind, name }) => kind === "file" && names.has(name));
  const existing = new Set(replaced.filter(({ own }) => own).map(({ name }) => name));
  const { starts, stamps, question } = useUploadStarts([...names], openedAt, list.revision);
  const refusal = overLimit(files);
  const waiver = useWaiver();

  // A draft takes any content, so ask what a publish would say while the charset can still be chosen.
  async function check(changes: Change[]) {
    try {
      await publish(scope.name, { changes, dryRun: true });
    } catch (error) {
      // Saving the draft refuses those with a waiver itself.
      if (!problemOf(error)?.findings?.some((finding) => !finding.waiver)) return;
      setHasErrors(true);
      throw error;
    }
  }

  async function upload() {
    const changes = await Promise.all(
      files.map(async ({ name, file }) => ({
        kind: "file" as const,
        name,
        content: await readBase64(file),
        ...declared,
      })),
    );
    await waiver.send(changes, async (sent) => {
      if (!despiteErrors) await check(sent);
      await saveDraft(scope.name, { changes: sent, starts });
    });
    for (const change of changes) {
      unsaved.forget(scope.name, change);
      downloads.forget(scope.name, change.name);
    }
    if (changes[0]) onAdded(changes[0]);
  }

  return (
    <ActionDialog
      title={t("uploadTitle", { count: files.length })}
      verb={t("addToDraft")}
      size="lg"
      disabled={files.length === 0 || Boolean(refusal)}
      action={upload}
      onClose={onClose}
    >
      <Stack gap={4}>
        {shown.map(({ name, file }) => (
          <Group key={name} gap="xs" wrap="nowrap">
            <span className="mono wrap">{name}</span>
            {existing.has(name) && <Tag tone="warn">{t("replaces")}</Tag>}
            <Text size="xs" c="dimmed" ml="auto" flex="none">
              {formatSize(file.size)}
            </Text>
          </Group>
        ))}
        {pager}
      </Stack>
      {files.length < picked.length && (
        <Notice tone="plain">{t("leftOut", { count: picked.length - files.length })}</Notice>
      )}
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      <ReplacedFiles files={replaced} of={stamps} />
      {question}
      <FileFields value={declared} onChange={setDeclared} />
      <SecretField value={declared} onChange={setDeclared} />
      {waiver.checkbox}
      {hasErrors && (
        <Checkbox
          label={t("despiteErrors")}
          checked={despiteErrors}
          onChange={(event) => setDespiteErrors(event.target.checked)}
        />
      )}
    </ActionDialog>
  );
}
