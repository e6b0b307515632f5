import { Group, Stack, Text } from "@mantine/core";
import { isEditable } from "@/api/rights";
import type { Entry } from "@/api/schema";
import { baseOf } from "@/lib/overrides";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { LinkButton } from "@/ui/links";
import { ClaimsNotice } from "./SelectorField";
import { Matches, Standing } from "./SettingParts";
import { firstEnd, settingsIn, useOverrides } from "./settings";
import { t } from "./strings";

/** Says what an override's own text is, above its editor. */
export function OverrideIntro({ entry }: { entry: Entry }) {
  const scope = useScope();
  const base = baseOf(entry);
  const setting = settingsIn(useOverrides().data, base).find(
    (one) => one.entry.entry === entry.name && !one.entry.from,
  );
  const isWhole = entry.kind === "item" || setting?.entry.whole;
  return (
    <>
      <Group gap="xs" justify="space-between" align="flex-start">
        {setting && (
          <Stack gap={2} flex="1 1 200px" miw={0}>
            <Text size="sm" c="dimmed" className="wrap">
              {t(isWhole ? "replacesWhole" : "laidOver", { name: base.name })}
            </Text>
            <Group gap="xs">
              <Matches override={setting.override} />
              <Standing entry={{ ...setting.entry, draft: undefined }} endsAt={firstEnd(setting.entry)} />
            </Group>
          </Stack>
        )}
        <LinkButton to={entryUrl(scope.name, base)} variant="default" size="xs">
          {t("forEveryone")}
        </LinkButton>
      </Group>
      {isEditable(scope) && <ClaimsNotice />}
    </>
  );
}
