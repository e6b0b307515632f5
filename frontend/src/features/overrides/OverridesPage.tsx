import { Button, Group, Paper, Text } from "@mantine/core";
import { useState } from "react";
import { isEditable } from "@/api/rights";
import type { Override, OverrideList } from "@/api/schema";
import { groupBy } from "@/lib/groups";
import { includesText } from "@/lib/text";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { useUrlPaged } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { UrlFilter } from "@/ui/UrlFilter";
import { DropDialog } from "./DropDialog";
import { Matches } from "./SettingParts";
import { SettingTable } from "./SettingTable";
import { isOwn, type Setting, settingsIn, useOverrides } from "./settings";
import { t } from "./strings";

/** All of a scope's overrides, by selector. */
export default function OverridesPage() {
  const scope = useScope();
  return (
    <Loaded query={useOverrides()}>
      {(list) =>
        list.overrides.length > 0 ? (
          <Selectors list={list} />
        ) : (
          <Paper>
            <Empty title={t("none")} hint={t("noneHint")}>
              <LinkButton to={scopeUrl(scope.name)} variant="default">
                {t("toEntries")}
              </LinkButton>
            </Empty>
          </Paper>
        )
      }
    </Loaded>
  );
}

function Selectors({ list }: { list: OverrideList }) {
  const [params] = useUrlState();
  const text = params.get("q") ?? "";
  const holdsText = ({ override, entry, key, value }: Setting) =>
    includesText([override.for, entry.name, key, value].join("\n"), text);
  const groups = [...groupBy(settingsIn(list), ({ override }) => override)];
  const [shown, pager] = useUrlPaged(
    groups.filter(([{ idle }, settings]) => (idle || !params.has("idle")) && settings.some(holdsText)),
  );
  return (
    <>
      <Text size="sm" c="dimmed" maw={880}>
        {t("hint")}
      </Text>
      <Group>
        <UrlFilter label={t("filter")} flex="1 1 200px" />
        <UrlCheckbox param="idle" label={t("onlyIdle")} />
      </Group>
      {shown.map(([override, settings]) => (
        <SelectorSection key={override.for} override={override} settings={settings} />
      ))}
      {shown.length === 0 && <Empty title={t("noMatch")} />}
      {pager}
    </>
  );
}

function SelectorSection({ override, settings }: { override: Override; settings: Setting[] }) {
  const scope = useScope();
  const [dropping, setDropping] = useState<Setting[]>();
  const own = settings.filter(({ entry }) => isOwn(entry));
  const selector = override.for;
  const title = t("forSelector", { selector });
  const actions = (
    <>
      <Matches override={override} />
      {own.length > 0 && isEditable(scope) && (
        <Button variant="default" size="xs" onClick={() => setDropping(own)}>
          {t("dropAll")}
        </Button>
      )}
    </>
  );
  return (
    <Section title={title} actions={actions}>
      <SettingTable label={title} settings={settings} oneSelector />
      {dropping && (
        <DropDialog title={t("dropAllFor", { selector })} settings={dropping} onClose={() => setDropping(undefined)} />
      )}
    </Section>
  );
}
