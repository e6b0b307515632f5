import { Button, Group, Stack } from "@mantine/core";
import { useState } from "react";
import { isEditable } from "@/api/rights";
import type { Entry } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { DeleteDialog } from "./DeleteDialog";
import { Overrides } from "./Overrides";
import { t } from "./strings";

/** Where an entry comes from and what it overrides, with the way back. */
export function EntryOrigin({ entry, reopen }: { entry: Entry; reopen: () => void }) {
  const scope = useScope();
  const { own, inherited, overrides } = entry;
  const [asking, setAsking] = useState(false);
  if (!inherited && !overrides) return null;
  return (
    <Group gap="xs" justify="space-between" align="flex-start">
      <Stack gap={2} fz="sm" c="dimmed" flex="1 1 200px" miw={0}>
        {inherited && t(own ? "laidOver" : "inheritedFrom", { scopes: inherited.join(", ") })}
        {overrides && !inherited?.includes(overrides.scope) && <Overrides overridden={overrides} />}
      </Stack>
      {own && isEditable(scope) && (
        <Button variant="default" size="xs" onClick={() => setAsking(true)}>
          {t("backToInherited")}
        </Button>
      )}
      {asking && <DeleteDialog entry={entry} onDeleted={reopen} onClose={() => setAsking(false)} />}
    </Group>
  );
}
