import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { downloads, wholeScope } from "@/api/downloads";
import { publish } from "@/api/publish";
import { diffQuery } from "@/api/queries";
import type { EntryDiff, Outcome } from "@/api/schema";
import { ChangedSince } from "@/features/entries/ChangedSince";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { useScope } from "@/lib/useScope";
import { Section } from "@/ui/Section";
import { t } from "./strings";
import { useZipFields } from "./useZipFields";

export default function ImportPage() {
  const { name, revision } = useScope();
  const { fields, request, subject } = useZipFields();
  // A zip is as old as the scope's last export in this browser, or else as this page.
  const [taken] = useState(() => Math.min(downloads.get(name, wholeScope) ?? revision, revision));
  const [overwritten, setOverwritten] = useState<number>();
  const base = overwritten === revision ? revision : taken;
  const since = useQuery({
    ...diffQuery(name, { from: taken || -1, to: revision, own: true }),
    enabled: Boolean(request) && taken < revision,
  });

  /** The zip stays as old as it was, unless its import is the next release and has kept nothing that the zip lacks. */
  function revisionOfZip({ scopes, needsReview }: Outcome) {
    const lacking = taken < revision ? since.data?.entries : [];
    const isOverwritten = ({ change }: EntryDiff) =>
      overwritten === revision && (request?.prune || change === "changed" || change === "deleted");
    if (needsReview || !lacking?.every(isOverwritten)) return taken;
    return scopes.find(({ scope }) => scope === name)?.revision === revision + 1 ? revision + 1 : revision;
  }

  return (
    <>
      <Section title={t("importZip")} hint={t("importHint")}>
        {fields}
        <ChangedSince
          base={taken}
          changes={since.data?.entries ?? []}
          overwrites={overwritten === revision}
          onChange={(overwrites) => setOverwritten(overwrites ? revision : undefined)}
        />
      </Section>
      {request && (
        <PublishFlow
          subject={[subject, base]}
          merges
          send={async (options) => {
            const outcome = await publish(name, { ...request, base, ...options });
            if (!options.dryRun) downloads.keep(name, wholeScope, revisionOfZip(outcome));
            return outcome;
          }}
        />
      )}
    </>
  );
}
