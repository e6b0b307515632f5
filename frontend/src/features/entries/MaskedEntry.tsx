import { Button } from "@mantine/core";
import { useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { isEditable, useMay } from "@/api/rights";
import type { EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { LinkButton } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { ReplaceDialog } from "./ReplaceDialog";
import { t } from "./strings";

interface Props {
  entry: EntryDetail;
  onReveal: (entry: EntryDetail) => void;
  reopen: () => void;
}

export function MaskedEntry({ entry, onReveal, reopen }: Props) {
  const scope = useScope();
  const { kind, name, own } = entry;
  const [replacing, setReplacing] = useState(false);
  const may = useMay();
  const source = own ? undefined : entry.inherited?.at(-1);
  const params = { path: pathOf(scope.name), query: { kind, name, own, draft: Boolean(entry.draft) } };
  const reveal = useAction({
    mutationFn: () => call(api.POST("/api/v1/scopes/{app}/{version}/{env}/reveal", { params })),
    onSuccess: onReveal,
  });
  const hints = [
    t("masked"),
    isEditable(scope) && t(kind === "item" ? "maskedItem" : "maskedFile"),
    t(scope.mayReveal ? "revealIsRecorded" : "mayNotReveal"),
  ];
  return (
    <>
      <Empty title="••••••••" hint={hints.filter(Boolean).join(" ")}>
        {kind === "item" && isEditable(scope) && (
          <Button variant={own ? "filled" : "default"} onClick={() => setReplacing(true)}>
            {t(own ? "replaceValue" : "override")}
          </Button>
        )}
        {source && may("viewer", source) && (
          <LinkButton to={entryUrl(source, entry)} variant="default">
            {t("editIn", { scope: source })}
          </LinkButton>
        )}
        {scope.mayReveal && (
          <Button variant="default" loading={reveal.isPending} onClick={() => reveal.mutate()}>
            {t("reveal")}
          </Button>
        )}
      </Empty>
      <ProblemAlert error={reveal.error} />
      {replacing && <ReplaceDialog entry={entry} onSaved={reopen} onClose={() => setReplacing(false)} />}
    </>
  );
}
