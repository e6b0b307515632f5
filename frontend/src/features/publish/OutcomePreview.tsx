import { Accordion, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { changedIn } from "@/api/publish";
import type { Outcome, ScopeOutcome } from "@/api/schema";
import { describePlan } from "@/features/rollouts/describePlan";
import { nameInRef } from "@/lib/urls";
import { DiffList } from "@/ui/DiffList";
import { Findings } from "@/ui/Findings";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { EnvTag } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

/** What a dry run says would happen: its warnings, and each affected scope's diff. */
export function OutcomePreview({ outcome }: { outcome: Outcome }) {
  const { warnings, keptSecrets = [], skipped = [], hidden = 0 } = outcome;
  const [first, ...others] = changedIn(outcome);
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="warn" title={t("warnings")}>
          <Findings findings={warnings} />
        </Notice>
      )}
      {keptSecrets.length > 0 && (
        <Notice tone="info">{t("keptSecrets", { names: keptSecrets.map(nameInRef).join(", ") })}</Notice>
      )}
      {skipped.length > 0 && (
        <Notice tone="info">{t("skipped", { names: skipped.map(({ name, key }) => key ?? name).join(", ") })}</Notice>
      )}
      {first && (
        <Section title={t("changesIn", { scope: first.scope })}>
          <ScopeChanges outcome={first} />
        </Section>
      )}
      {others.length > 0 && <OtherScopes outcomes={others} />}
      {hidden > 0 && <Notice tone="warn">{t("hidden", { count: hidden })}</Notice>}
    </>
  );
}

function ScopeChanges({ outcome }: { outcome: ScopeOutcome }) {
  return (
    <Stack gap="xs">
      {outcome.extends && (
        <Text size="sm">
          {outcome.extends.length ? t("willExtend", { scopes: outcome.extends.join(", ") }) : t("willExtendNone")}
        </Text>
      )}
      {outcome.diff.length ? <DiffList entries={outcome.diff} /> : <Text size="sm">{t("sameForInstances")}</Text>}
    </Stack>
  );
}

function OtherScopes({ outcomes }: { outcomes: ScopeOutcome[] }) {
  const [shown, pager] = usePaged(outcomes);
  const [open, setOpen] = useState(outcomes.length <= 3 ? outcomes.map(({ scope }) => scope) : []);
  return (
    <Section title={t("otherScopes", { count: outcomes.length })} hint={t("otherScopesHint")}>
      <Accordion multiple value={open} onChange={setOpen} variant="contained" transitionDuration={0}>
        {shown.map((outcome) => (
          <Accordion.Item key={outcome.scope} value={outcome.scope}>
            <Accordion.Control>
              <Group component="span" gap="xs" fz="sm">
                <strong>{outcome.scope}</strong>
                <EnvTag scope={outcome.scope} />
                {outcome.protected && <Tag>{t("protected")}</Tag>}
                {outcome.created && <Tag tone="good">{t("newScope")}</Tag>}
                <Text span size="sm" c="dimmed">
                  {t("entryCount", { count: outcome.diff.length })}
                  {outcome.instances > 0 && ` · ${t("instanceCount", { count: outcome.instances })}`}
                  {outcome.plan && ` · ${describePlan(outcome.plan)}`}
                </Text>
              </Group>
            </Accordion.Control>
            <Accordion.Panel>{open.includes(outcome.scope) && <ScopeChanges outcome={outcome} />}</Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
      {pager}
    </Section>
  );
}
