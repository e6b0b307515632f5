import { Button, Group } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { draftQuery, getEntry } from "@/api/queries";
import type { EntryDetail } from "@/api/schema";
import { viewOf } from "@/lib/overrides";
import { useScope } from "@/lib/useScope";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

/**
 * An own file as the draft would deliver it. Where that is secret, `notice` offers to reveal it, unless the user has
 * just revealed the own text. That consent lasts until the next release.
 */
export function useDelivered({ kind, name, secret }: EntryDetail, enabled: boolean) {
  const scope = useScope();
  const query = { ...viewOf({ kind, name }), draft: true };
  const plain = useQuery({
    queryKey: ["delivered", scope.name, name],
    queryFn: () => getEntry(scope.name, query),
    enabled,
  });
  const isSecret = Boolean(plain.data?.masked && plain.data.secret);
  const [consentedIn, setConsentedIn] = useState(secret ? scope.revision : undefined);
  const consents = consentedIn === scope.revision;
  const stamp = useQuery(draftQuery(scope.name)).data?.stamp;
  const params = { path: pathOf(scope.name), query };
  const revealed = useQuery({
    queryKey: ["revealed", useId(), consentedIn, stamp],
    queryFn: () => call(api.POST("/api/v1/scopes/{app}/{version}/{env}/reveal", { params })),
    enabled: enabled && isSecret && consents,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });

  if (!isSecret) return { file: plain.data, notice: <ProblemAlert error={plain.error} retry={plain.refetch} /> };
  if (consents)
    return { file: revealed.data, notice: <ProblemAlert error={revealed.error} retry={revealed.refetch} /> };
  const notice = (
    <Notice tone="plain">
      {t("inheritsSecret")} {t(scope.mayReveal ? "revealIsRecorded" : "mayNotReveal")}
      {scope.mayReveal && (
        <Group>
          <Button variant="default" size="xs" onClick={() => setConsentedIn(scope.revision)}>
            {t("reveal")}
          </Button>
        </Group>
      )}
    </Notice>
  );
  return { file: undefined, notice };
}
