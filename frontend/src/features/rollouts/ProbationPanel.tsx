import { Text } from "@mantine/core";
import type { Probation } from "@/api/schema";
import { formatTime } from "@/lib/format";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { LinkButton } from "@/ui/links";
import { Section } from "@/ui/Section";
import { Time } from "@/ui/Time";
import { describeExemption } from "./describeProbation";
import { KeepButton } from "./KeepButton";
import { t } from "./strings";

function summaryOf({ state, open, exempt, undoneBy = 0, keptBy = "" }: Probation) {
  if (state === "watching" && exempt) return t("watchingForAlarm", { why: describeExemption(exempt) });
  if (state === "alarm" && !open) return t("alarmEnded");
  return t(`probation-${state}`, { revision: undoneBy, user: keptBy });
}

interface Props {
  probation: Probation;
  /** No instance reports its application's requests. */
  withoutSignals: boolean;
}

export function ProbationPanel({ probation, withoutSignals }: Props) {
  const { scope, state, until, endedAt, undoneBy, tokens, held, heldPhrase, open } = probation;
  const watching = state === "watching";
  const actions = (
    <>
      {watching && <KeepButton probation={probation} />}
      {undoneBy && (
        <LinkButton to={scopeUrl(scope, "diff", { to: undoneBy })} variant="default" size="xs">
          {t("seeUndo", { revision: undoneBy })}
        </LinkButton>
      )}
    </>
  );
  return (
    <Section title={t("probation")} hint={summaryOf(probation)} actions={actions}>
      {watching && until && (
        <div>
          {t("watchedUntil", { time: formatTime(until) })} · <Time at={until} />
        </div>
      )}
      {watching && withoutSignals && (
        <Text size="sm" c="dimmed">
          {t("withoutSignals")}
        </Text>
      )}
      {held && !open && <div className="wrap">{t("held", { held: say(heldPhrase, held) })}</div>}
      {tokens.length > 0 && (
        <div className="wrap">{t("byTokens", { count: tokens.length, tokens: tokens.join(", ") })}</div>
      )}
      {!watching && endedAt && (
        <Text size="sm" c="dimmed">
          {t("probationEnded", { time: formatTime(endedAt) })}
        </Text>
      )}
    </Section>
  );
}
