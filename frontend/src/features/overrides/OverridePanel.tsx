import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { entriesQuery } from "@/api/queries";
import { EntryPanel } from "@/features/entries/EntryPanel";
import { useListed } from "@/features/entries/useListed";
import { baseOf, splitName, viewOf } from "@/lib/overrides";
import { entryUrl, type Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ForTag } from "@/ui/EntryName";
import { Loaded, Loading } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { ReceivedEntry } from "./ReceivedEntry";
import { SettingTable } from "./SettingTable";
import { settingsIn, useOverrides } from "./settings";
import { t } from "./strings";

interface Props {
  /** A name with selectors. */
  chosen: Ref;
  held: boolean;
  reopen: () => void;
}

/** Opens the scope's own override of that name or, where it has none, what instances get under those selectors. */
export function OverridePanel({ chosen, held, reopen }: Props) {
  const own = useQuery(entriesQuery(useScope().name, { draft: true, own: true }));
  const listed = useListed(own.data?.entries, chosen, held);
  if (listed?.own || listed?.draft) return <EntryPanel listed={listed} held={held} reopen={reopen} />;
  if (!own.isFetchedAfterMount) return <Loading />;
  return <Loaded query={own}>{() => <Combination chosen={chosen} />}</Loaded>;
}

/** The name is that of an ancestor's override, of several at once, of an overridden item's user, or of one that went. */
function Combination({ chosen }: { chosen: Ref }) {
  const scope = useScope();
  const { base, selectors } = splitName(chosen.name);
  const list = useOverrides().data;
  const settings = settingsIn(list).filter(({ override }) => selectors.includes(override.for));
  return (
    <Paper p="md">
      <Stack gap="sm">
        <Group gap="xs">
          <Title order={2} className="wrap">
            {base}
          </Title>
          <ForTag selectors={selectors} />
          <LinkButton to={entryUrl(scope.name, baseOf(chosen))} variant="default" size="xs" ml="auto">
            {t("forEveryone")}
          </LinkButton>
        </Group>
        <Text size="sm" c="dimmed">
          {t("combinationHint")}
        </Text>
        {list && settings.length === 0 && <Notice tone="info">{t("noSuchOverride")}</Notice>}
        <ReceivedEntry key={scope.revision} query={{ ...viewOf(chosen), draft: true }} />
        {settings.length > 0 && <SettingTable label={t("title")} settings={settings} />}
      </Stack>
    </Paper>
  );
}
