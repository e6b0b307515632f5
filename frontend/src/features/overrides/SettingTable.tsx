import { Stack, Table, Text } from "@mantine/core";
import { keyUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DataTable } from "@/ui/DataTable";
import { ForTag } from "@/ui/EntryName";
import { TextLink } from "@/ui/links";
import { usePaged } from "@/ui/Pager";
import { SettingActions } from "./SettingActions";
import { Matches, SettingValue, Standing } from "./SettingParts";
import { type Setting, settingId } from "./settings";
import { t } from "./strings";

interface Props {
  label: string;
  settings: Setting[];
  /** They are all of one selector, so its column is left out. */
  oneSelector?: boolean;
}

export function SettingTable({ label, settings, oneSelector }: Props) {
  const scope = useScope();
  const [shown, pager] = usePaged(settings, 20);
  return (
    <div>
      <DataTable label={label} columns={[...(oneSelector ? [] : [t("for")]), t("sets"), t("value"), t("origin"), ""]}>
        {shown.map((setting) => {
          const { override, entry, key } = setting;
          return (
            <Table.Tr key={settingId(setting)}>
              {!oneSelector && (
                <Table.Td w="22%">
                  <Stack gap={2} align="flex-start">
                    <ForTag selectors={[override.for]} />
                    <Matches override={override} />
                  </Stack>
                </Table.Td>
              )}
              <Table.Td w="22%" className="wrap">
                <TextLink to={keyUrl(scope.name, { ...entry, key })} className="mono" fz="0.8125rem">
                  {key ?? entry.name}
                </TextLink>
                <Text size="xs" c="dimmed">
                  {key === undefined ? t(`kind-${entry.kind}`) : entry.name}
                </Text>
              </Table.Td>
              <Table.Td>
                <SettingValue setting={setting} />
              </Table.Td>
              <Table.Td w="26%">
                <Standing entry={entry} endsAt={setting.endsAt} />
              </Table.Td>
              <Table.Td w={112} py={4}>
                <SettingActions setting={setting} />
              </Table.Td>
            </Table.Tr>
          );
        })}
      </DataTable>
      {pager}
    </div>
  );
}
