import { Button, PasswordInput } from "@mantine/core";
import { useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { saveDraft } from "@/api/drafts";
import { isEditable } from "@/api/rights";
import type { EntryDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Empty } from "@/ui/Empty";
import { LinkButton } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

interface Props {
  entry: EntryDetail;
  onReveal: (entry: EntryDetail) => void;
  reopen: () => void;
}

export function MaskedEntry({ entry, onReveal, reopen }: Props) {
  const scope = useScope();
  const { kind, name, own } = entry;
  const [replacement, setReplacement] = useState<string>();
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
          <Button variant={own ? "filled" : "default"} onClick={() => setReplacement("")}>
            {t(own ? "replaceValue" : "override")}
          </Button>
        )}
        {source && (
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
      {replacement !== undefined && (
        <ActionDialog
          title={name}
          verb={t("addToDraft")}
          action={() => saveDraft(scope.name, { changes: [{ kind, name, text: replacement }] }).then(reopen)}
          onClose={() => setReplacement(undefined)}
        >
          <PasswordInput
            label={t("newValue")}
            autoComplete="off"
            data-autofocus
            required
            value={replacement}
            onChange={(event) => setReplacement(event.target.value)}
          />
        </ActionDialog>
      )}
    </>
  );
}
