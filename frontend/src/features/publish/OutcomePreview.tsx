import { Accordion, Group, Stack, Text, Title } from "@mantine/core";
import { useState } from "react";
import { changedIn } from "@/api/publish";
import type { Outcome, ScopeOutcome } from "@/api/schema";
import type { Source } from "@/api/wholeTexts";
import { describePlan } from "@/features/rollouts/describePlan";
import { hasSelector } from "@/lib/overrides";
import { DiffList } from "@/ui/DiffList";
import { nameInRef, spellName } from "@/ui/EntryName";
import { Findings } from "@/ui/Findings";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { EnvTag } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { countInstances } from "./reach";
import { type DiffGroup, groupByDiff, hidesContent } from "./sameDiffs";
import { t } from "./strings";

interface WithSource {
  source: Source<Outcome>;
}

/** What a dry run says would happen: its warnings, and each distinct diff with the scopes that get it. */
export function OutcomePreview({ outcome, source }: { outcome: Outcome } & WithSource) {
  const { warnings, keptSecrets = [], stayDeleted = [], skipped = [], hidden = 0 } = outcome;
  const current = keptSecrets.filter((ref) => !stayDeleted.includes(ref));
  const skippedKeys = skipped.filter((ref) => !hasSelector(ref));
  const skippedOverrides = [...new Set(skipped.filter(hasSelector).map(({ name }) => spellName(name)))];
  const [main, ...others] = groupByDiff(changedIn(outcome));
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="warn" title={t("warnings")}>
          <Findings findings={warnings} />
        </Notice>
      )}
      {current.length > 0 && (
        <Notice tone="info">{t("keptSecrets", { names: current.map(nameInRef).join(", ") })}</Notice>
      )}
      {stayDeleted.length > 0 && (
        <Notice tone="info">{t("stayDeleted", { names: stayDeleted.map(nameInRef).join(", ") })}</Notice>
      )}
      {skippedOverrides.length > 0 && (
        <Notice tone="info">{t("skippedOverrides", { names: skippedOverrides.join(", ") })}</Notice>
      )}
      {skippedKeys.length > 0 && (
        <Notice tone="info">
          {t("skipped", { names: skippedKeys.map(({ name, key }) => key ?? name).join(", ") })}
        </Notice>
      )}
      {main && (
        <Section title={t("changesIn", { scope: main.first.scope })}>
          <ScopeChanges outcome={main.first} source={source} />
        </Section>
      )}
      {main && main.same.length > 0 && (
        <Section title={t("sameScopes", { count: main.same.length })} hint={t("otherScopesHint")}>
          <SameScopes group={main} source={source} />
        </Section>
      )}
      {others.length > 0 && <OtherScopes groups={others} source={source} />}
      {hidden > 0 && <Notice tone="warn">{t("hidden", { count: hidden })}</Notice>}
    </>
  );
}

function ScopeChanges({ outcome, source }: { outcome: ScopeOutcome } & WithSource) {
  async function read(focus: string) {
    const { scopes } = await source.read(focus);
    return scopes.find(({ scope }) => scope === outcome.scope)?.diff ?? [];
  }
  return (
    <Stack gap="xs">
      {outcome.extends && (
        <Text size="sm">
          {outcome.extends.length ? t("willExtend", { scopes: outcome.extends.join(", ") }) : t("willExtendNone")}
        </Text>
      )}
      {outcome.diff.length ? (
        <DiffList entries={outcome.diff} source={{ ...source, read }} />
      ) : (
        <Text size="sm">{t(outcome.pruned ? "diffPruned" : "sameForInstances")}</Text>
      )}
    </Stack>
  );
}

/** A scope's name, and what can differ between scopes that get one diff. */
function ScopeLine({ outcome, lead }: { outcome: ScopeOutcome; lead?: string }) {
  const facts = [
    lead,
    outcome.instances > 0 &&
      t(outcome.affected === undefined ? "instanceCount" : "affectedCount", {
        count: outcome.instances,
        affected: outcome.affected ?? 0,
      }),
    outcome.plan && describePlan(outcome.plan),
  ];
  return (
    <Group component="span" fz="sm" style={{ gap: "2px 10px" }}>
      <strong className="wrap">{outcome.scope}</strong>
      <EnvTag scope={outcome.scope} />
      {outcome.protected && <Tag>{t("protected")}</Tag>}
      {outcome.created && <Tag tone="good">{t("newScope")}</Tag>}
      <Text span size="sm" c="dimmed">
        {facts.filter(Boolean).join(" · ")}
      </Text>
    </Group>
  );
}

/** What a list of scopes holds on all of its pages. It is empty if none is protected, staged or followed. */
function totalsOf(outcomes: ScopeOutcome[]) {
  const instances = countInstances(outcomes);
  const guarded = outcomes.filter((outcome) => outcome.protected).length;
  const staged = outcomes.filter((outcome) => outcome.plan).length;
  const totals = [
    guarded > 0 && t("protectedCount", { count: guarded }),
    staged > 0 && t("stagedCount", { count: staged }),
    instances > 0 && t("instanceCount", { count: instances }),
  ];
  return totals.filter(Boolean).join(" · ");
}

/** One line for each scope. A line opens, because the texts around an equal diff can still differ. */
function SameScopes({ group, source }: { group: DiffGroup } & WithSource) {
  const [shown, pager] = usePaged(group.same, 10);
  const [open, setOpen] = useState<string | null>(null);
  const totals = group.same.length > 1 && totalsOf(group.same);
  return (
    <Stack gap={4}>
      {totals && <Text size="sm">{t("totals", { totals })}</Text>}
      {hidesContent(group.first) && <Text size="sm">{t("notCompared")}</Text>}
      <Accordion value={open} onChange={setOpen} transitionDuration={0} styles={{ label: { paddingBlock: 4 } }}>
        {shown.map((outcome) => (
          <Accordion.Item key={outcome.scope} value={outcome.scope}>
            <Accordion.Control px={4}>
              <ScopeLine outcome={outcome} />
            </Accordion.Control>
            <Accordion.Panel>
              {open === outcome.scope && <ScopeChanges outcome={outcome} source={source} />}
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
      {pager}
    </Stack>
  );
}

function GroupChanges({ group, source }: { group: DiffGroup } & WithSource) {
  return (
    <Stack gap="xs">
      <ScopeChanges outcome={group.first} source={source} />
      {group.same.length > 0 && (
        <>
          <Title order={3} fz="sm" mt="xs">
            {t("sameScopes", { count: group.same.length })}
          </Title>
          <SameScopes group={group} source={source} />
        </>
      )}
    </Stack>
  );
}

function OtherScopes({ groups, source }: { groups: DiffGroup[] } & WithSource) {
  const [shown, pager] = usePaged(groups);
  const [open, setOpen] = useState(groups.length <= 3 ? groups.map(({ first }) => first.scope) : []);
  const count = groups.reduce((sum, { same }) => sum + 1 + same.length, 0);
  return (
    <Section title={t("otherScopes", { count })} hint={t("otherScopesHint")}>
      <Accordion multiple value={open} onChange={setOpen} variant="contained" transitionDuration={0}>
        {shown.map((group) => {
          const { first, same } = group;
          const sameScopes = [t("sameScopes", { count: same.length }), totalsOf(same)].filter(Boolean).join(" · ");
          return (
            <Accordion.Item key={first.scope} value={first.scope}>
              <Accordion.Control>
                <ScopeLine
                  outcome={first}
                  lead={first.pruned ? undefined : t("entryCount", { count: first.diff.length })}
                />
                {same.length > 0 && (
                  <Text span display="block" size="sm" c="dimmed">
                    {sameScopes}
                  </Text>
                )}
              </Accordion.Control>
              <Accordion.Panel>
                {open.includes(first.scope) && <GroupChanges group={group} source={source} />}
              </Accordion.Panel>
            </Accordion.Item>
          );
        })}
      </Accordion>
      {pager}
    </Section>
  );
}
