import { Checkbox, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { downloads } from "@/api/downloads";
import { saveDraft } from "@/api/drafts";
import { entriesQuery, queryClient } from "@/api/queries";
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
import { checkUploads } from "./checkUploads";
import { checksum, unsummed } from "./copies";
import { type Declared, FileFields, SecretField } from "./FileFields";
import type { Picked } from "./pickFiles";
import { ReplacedFiles } from "./ReplacedFiles";
import { t } from "./strings";
import { type Upload, useUploadStarts } from "./useUploadStarts";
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
  const names = files.map(({ name }) => name);
  const { uploads, renames, changes: changedSince } = useUploadStarts(names, openedAt, list.revision);
  const targets = new Map(uploads?.map(({ name, target }) => [name, target]));
  const written = new Set(targets.values());
  const replaced = list.entries.filter(({ kind, name }) => kind === "file" && written.has(name));
  const existing = new Set(replaced.filter(({ own }) => own).map(({ name }) => name));
  const refusal = overLimit(files);
  const waiver = useWaiver();

  // A draft takes any content, so ask what a publish would say while the charset can still be chosen.
  async function check(changes: Change[], planned: Upload[]) {
    const refused = await checkUploads(scope.name, changes, planned);
    if (!refused) return;
    setHasErrors(true);
    throw refused;
  }

  async function upload() {
    if (!uploads) return;
    const contents = await Promise.all(files.map(({ file }) => readBase64(file)));
    // A release that the dialog has not shown may have renamed a file.
    const now = await queryClient.fetchQuery({ ...entriesQuery(scope.name, { draft: true }), staleTime: 0 });
    if (now.revision !== list.revision) throw new Error(t("uploadOvertaken"));
    const changes = uploads.map(({ target }, at) => ({
      kind: "file" as const,
      name: target,
      content: contents[at],
      ...declared,
    }));
    await waiver.send(changes, async (sent) => {
      if (!despiteErrors) await check(sent, uploads);
      await saveDraft(scope.name, {
        changes: sent.map((change, at) => ({ ...change, name: uploads[at]?.savedAs ?? change.name })),
        starts: uploads.map(({ base, stamp }) => ({ base, stamp })),
      });
    });
    const secrets = new Set(replaced.filter(({ secret }) => secret).map(({ name }) => name));
    for (const [at, { name, target, base, takenAt }] of uploads.entries()) {
      unsaved.forget(scope.name, { kind: "file", name: target });
      const isSecret = declared.secret || secrets.has(target);
      // As of a later revision than its own, the old name would no longer lead to the renamed file.
      const stemsFrom = name === target ? base : takenAt;
      downloads.keep(scope.name, name, stemsFrom, isSecret ? unsummed : checksum(contents[at] ?? ""));
    }
    if (changes[0]) onAdded(changes[0]);
  }

  return (
    <ActionDialog
      title={t("uploadTitle", { count: files.length })}
      verb={t("addToDraft")}
      size="lg"
      disabled={files.length === 0 || Boolean(refusal) || !uploads}
      action={upload}
      onClose={onClose}
    >
      <Stack gap={4}>
        {shown.map(({ name, file }) => (
          <Group key={name} gap="xs" wrap="nowrap">
            <span className="mono wrap">{[...new Set([name, targets.get(name) ?? name])].join(" → ")}</span>
            {existing.has(targets.get(name) ?? name) && <Tag tone="warn">{t("replaces")}</Tag>}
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
      {renames}
      <ReplacedFiles files={replaced} of={uploads?.map(({ stamp }) => stamp)} />
      {changedSince}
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
