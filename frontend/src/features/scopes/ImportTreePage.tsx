import { Checkbox, Paper, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, problemOf } from "@/api/client";
import { changedIn } from "@/api/publish";
import { queryClient } from "@/api/queries";
import type { ApplyRequest, Outcome } from "@/api/schema";
import { dryRunSource } from "@/api/wholeTexts";
import { useChoices } from "@/features/publish/choices";
import { OutcomePreview } from "@/features/publish/OutcomePreview";
import { PublishForm, type Terms } from "@/features/publish/PublishForm";
import { ScopesProgress } from "@/features/rollcall/ScopesProgress";
import { partOf } from "@/lib/phrases";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { usePaged } from "@/ui/Pager";
import { DriftView } from "./DriftView";
import { t } from "./strings";
import { TreeDelivery } from "./TreeDelivery";
import { useZipFields } from "./useZipFields";

const apply = (body: ApplyRequest) => call(api.POST("/api/v1/apply", { body }));

const revisionsIn = ({ scopes }: Outcome) =>
  scopes.map(({ scope, revision, changed }) => [scope, revision, changed]).join();

export default function ImportTreePage() {
  const { fields, request, subject } = useZipFields();
  const [onlyCompare, setOnlyCompare] = useState(false);
  const View = onlyCompare ? DriftView : Import;
  return (
    <>
      <PageHeader title={t("importZip")} hint={t("importTreeHint")} />
      <Paper p="md">
        <Stack>
          {fields}
          <Checkbox label={t("onlyCompare")} checked={onlyCompare} onChange={() => setOnlyCompare(!onlyCompare)} />
        </Stack>
      </Paper>
      {request && <View key={subject.join()} request={request} subject={subject} />}
    </>
  );
}

function Import({ request: folders, subject }: { request: ApplyRequest; subject: unknown }) {
  const choices = useChoices();
  const [overwrite, setOverwrite] = useState(false);
  const [retry, setRetry] = useState(false);
  const request = { ...folders, overwrite, retry };
  const previewKey = ["importPreview", subject, overwrite, retry];
  const [overtaken, setOvertaken] = useState<string>();
  const preview = useQuery({
    queryKey: previewKey,
    queryFn: () => apply({ ...request, dryRun: true }),
    staleTime: "static",
    gcTime: 0,
  });
  const [outcome, setOutcome] = useState<Outcome>();
  const [imported, pager] = usePaged(outcome?.scopes.map(({ scope }) => scope) ?? []);
  if (outcome) {
    return (
      <>
        <ScopesProgress title={t("imported")} scopes={imported} />
        {pager}
      </>
    );
  }

  // An apply takes no base, and would undo a release that has come since the preview of a scope's first one.
  async function applyAsPreviewed(previewed: Outcome, terms: Terms) {
    const now = await apply({ ...request, dryRun: true });
    if (revisionsIn(now) === revisionsIn(previewed)) return apply({ ...request, ...terms });
    queryClient.setQueryData(previewKey, now);
    setOvertaken(revisionsIn(now));
    throw new Error(t("importOvertaken"));
  }

  function form(loaded: Outcome) {
    const count = changedIn(loaded).length;
    return (
      <>
        <OutcomePreview
          outcome={loaded}
          source={dryRunSource(preview, (options) => apply({ ...request, ...options }))}
        />
        {count === 0 ? (
          <Notice tone="info">{t(loaded.withheld ? "nothingElseToImport" : "nothingToImport")}</Notice>
        ) : (
          <PublishForm
            preview={loaded}
            previewedAt={preview.dataUpdatedAt}
            choices={choices}
            send={(terms) => (terms.dryRun ? apply({ ...request, ...terms }) : applyAsPreviewed(loaded, terms))}
            onPublished={setOutcome}
            notice={overtaken && <Checkbox key={overtaken} required label={t("lookedAtNewPreview")} />}
            verb={() => t("publishAll", { count })}
          >
            <TreeDelivery value={choices.delivery ?? {}} onChange={(delivery) => choices.change({ delivery })} />
          </PublishForm>
        )}
      </>
    );
  }

  return (
    <>
      {(overwrite || partOf(problemOf(preview.error)?.phrase, "would-overwrite")) && (
        <Checkbox
          label={t("overwrite")}
          description={t("overwriteHint")}
          checked={overwrite}
          onChange={() => setOverwrite(!overwrite)}
        />
      )}
      {(retry || preview.data?.withheld) && (
        <Checkbox label={t("retry")} checked={retry} onChange={() => setRetry(!retry)} />
      )}
      <Loaded query={preview}>{form}</Loaded>
    </>
  );
}
