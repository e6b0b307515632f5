import { Button, Group, Stack, Title } from "@mantine/core";
import { IconTarget } from "@tabler/icons-react";
import { useState } from "react";
import { isNews } from "@/api/client";
import { isEditable } from "@/api/rights";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { AddOverrideDialog } from "./AddOverrideDialog";
import { SettingTable } from "./SettingTable";
import { settingsIn, useOverrides } from "./settings";
import { t } from "./strings";

interface Props {
  entry: Ref;
  /** The draft leaves the entry there, so that it can be overridden. */
  exists: boolean;
  /** A table of its keys shows above, with the overrides of each. */
  belowKeys?: boolean;
}

/** What some instances get in place of an entry, and the way to add to that. */
export function EntryOverrides({ entry, exists, belowKeys }: Props) {
  const scope = useScope();
  const list = useOverrides();
  const [adding, setAdding] = useState(false);
  const settings = settingsIn(list.data, entry).filter(({ key }) => !belowKeys || key === undefined);
  return (
    <Stack gap={6}>
      {isNews(list.error) && <ProblemAlert error={list.error} retry={list.refetch} />}
      {settings.length > 0 && (
        <>
          <Title order={3} fz="sm">
            {t("title")}
          </Title>
          <SettingTable label={t("title")} settings={settings} />
        </>
      )}
      {exists && isEditable(scope) && (
        <Group>
          <Button variant="default" size="xs" leftSection={<IconTarget size={14} />} onClick={() => setAdding(true)}>
            {t("add")}
          </Button>
        </Group>
      )}
      {adding && <AddOverrideDialog of={entry} onClose={() => setAdding(false)} />}
    </Stack>
  );
}
