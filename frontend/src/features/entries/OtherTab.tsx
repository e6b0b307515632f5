import { Button, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { problemOf } from "@/api/client";
import { draftQuery, getEntry } from "@/api/queries";
import type { EntryDetail } from "@/api/schema";
import { unsaved } from "@/api/unsaved";
import { TextDiff } from "@/editor";
import { spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

interface Props {
  entry: EntryDetail;
  text: string;
  overwrite: (stamp: string) => void;
  reopen: () => void;
}

/** Lets the user choose between this tab's text and what another tab has saved or published since. */
export function OtherTab({ entry, text, overwrite, reopen }: Props) {
  const scope = useScope();
  const { kind, name } = entry;
  const draft = useQuery(draftQuery(scope.name));
  const other = useQuery({
    queryKey: ["otherTab", scope.name, kind, name],
    queryFn: () => getEntry(scope.name, { kind, name, own: true, draft: true }),
    gcTime: 0,
  });
  const stamp = draft.data?.changes.find((change) => spellRef(change) === spellRef(entry))?.stamp ?? "";

  function takeOther() {
    unsaved.forget(scope.name, entry);
    reopen();
  }

  return (
    <>
      <Notice tone="bad" title={t("otherTab")}>
        {t("otherTabHint")}
        <Group gap="xs">
          <Button size="xs" variant="default" disabled={draft.isFetching} onClick={() => overwrite(stamp)}>
            {t("keepThisTab")}
          </Button>
          <Button size="xs" variant="default" onClick={takeOther}>
            {t("takeOtherTab")}
          </Button>
        </Group>
      </Notice>
      {problemOf(other.error)?.code !== "not_found" && <ProblemAlert error={other.error} retry={other.refetch} />}
      {other.data?.text !== undefined && (
        <TextDiff name={name} before={other.data.text} after={text} format={entry.format} />
      )}
    </>
  );
}
