import { Checkbox, Paper, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, problemOf } from "@/api/client";
import { changedIn } from "@/api/publish";
import type { ApplyRequest, Outcome } from "@/api/schema";
import { dryRunSource } from "@/api/wholeTexts";
import { useChoices } from "@/features/publish/choices";
import { OutcomePreview } from "@/features/publish/OutcomePreview";
import { PublishForm } from "@/features/publish/PublishForm";
import { ScopesProgress } from "@/features/rollcall/ScopesProgress";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { usePaged } from "@/ui/Pager";
import { DriftView } from "./DriftView";
import { t } from "./strings";
import { TreeDelivery } from "./TreeDelivery";
import { useZipFields } from "./useZipFields";

const apply = (body: ApplyRequest) => call(api.POST("/api/v1/apply", { body }));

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
  const preview = useQuery({
    queryKey: ["importPreview", subject, overwrite, retry],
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
            choices={choices}
            send={(terms) => apply({ ...request, ...terms })}
            onPublished={setOutcome}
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
      {(overwrite || problemOf(preview.error)?.detail.includes("--overwrite")) && (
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
