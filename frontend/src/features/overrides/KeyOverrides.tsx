import { Stack, Table } from "@mantine/core";
import { useMemo } from "react";
import { groupBy } from "@/lib/groups";
import type { Ref } from "@/lib/urls";
import { ForTag } from "@/ui/EntryName";
import { SettingActions } from "./SettingActions";
import { Matches, SettingValue, Standing } from "./SettingParts";
import { type Setting, settingId, settingsIn, useOverrides } from "./settings";

/** What overrides set in a file, by key. */
export function useKeyOverrides({ kind, name }: Ref) {
  const list = useOverrides().data;
  return useMemo(() => groupBy(settingsIn(list, { kind, name }), ({ key }) => key), [list, kind, name]);
}

interface Props {
  settings: Setting[];
  /** The table has a column for where a value comes from. */
  withOrigin: boolean;
}

/** The rows below a key's own, with the values that some instances get for it. */
export function KeyOverrides({ settings, withOrigin }: Props) {
  return settings.map((setting) => (
    <Table.Tr key={settingId(setting)} className="key-override">
      <Table.Td>
        <Stack gap={2} align="flex-start">
          <ForTag selectors={[setting.override.for]} />
          <Matches override={setting.override} />
        </Stack>
      </Table.Td>
      <Table.Td>
        <Stack gap={2}>
          <SettingValue setting={setting} />
          {!withOrigin && <Standing entry={setting.entry} endsAt={setting.endsAt} />}
        </Stack>
      </Table.Td>
      {withOrigin && (
        <Table.Td>
          <Standing entry={setting.entry} endsAt={setting.endsAt} />
        </Table.Td>
      )}
      <Table.Td py={4}>
        <SettingActions setting={setting} />
      </Table.Td>
    </Table.Tr>
  ));
}
