import { Button, Group } from "@mantine/core";
import { lazy, Suspense, useState } from "react";
import { useMay } from "@/api/rights";
import type { Probation } from "@/api/schema";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { describeExemption } from "./describeProbation";
import { KeepButton } from "./KeepButton";
import { t } from "./strings";

// The home page shows alarms, and must not load all of publishing for them.
const RollbackDialog = lazy(() => import("@/features/history/RollbackDialog"));

interface Props {
  probation: Probation;
  /** It is shown away from its scope's pages. */
  withScope?: boolean;
}

/** A release that has failed and that the server may not undo, with the two answers to it. */
export function Alarm({ probation, withScope }: Props) {
  const { scope, revision, reason, reasonPhrase, held, heldPhrase, exempt } = probation;
  const may = useMay();
  const [asking, setAsking] = useState(false);
  const release = withScope ? `${scope} r${revision}` : `r${revision}`;
  return (
    <Notice tone="bad" title={t("alarmTitle", { release })}>
      <span>{say(reasonPhrase, reason)}</span>
      <span>{exempt ? describeExemption(exempt) : held && t("held", { held: say(heldPhrase, held) })}</span>
      <Group gap="xs">
        {may("editor", scope) && (
          <Button size="xs" color="red" onClick={() => setAsking(true)}>
            {t("rollBack")}
          </Button>
        )}
        <KeepButton probation={probation} />
        {withScope && (
          <LinkButton to={scopeUrl(scope, "rollcall", { revision })} variant="default" size="xs">
            {t("rollCall")}
          </LinkButton>
        )}
      </Group>
      <Suspense>{asking && <RollbackDialog alarm={probation} onClose={() => setAsking(false)} />}</Suspense>
    </Notice>
  );
}
