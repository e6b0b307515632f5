import { ActionIcon, Button, Group, Table, Text } from "@mantine/core";
import { IconHistory, IconLock, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";
import type { Key, KeyEdit } from "@/api/schema";
import { includesText } from "@/lib/text";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { useUrlPaged } from "@/ui/Pager";
import { UrlFilter } from "@/ui/UrlFilter";
import { Value } from "@/ui/Value";
import { KeyDialog } from "./KeyDialog";
import { t } from "./strings";

interface Props {
  file: string;
  keys: Key[];
  /** Without it, the table is read-only. */
  onEdit?: (edit: KeyEdit) => Promise<unknown>;
  /** The keys are as they are published, so that one can be made secret. */
  offersSecret?: boolean;
}

export function KeyTable({ file, keys, onEdit, offersSecret }: Props) {
  const scope = useScope();
  const filter = useUrlState()[0].get("key") ?? "";
  const [editing, setEditing] = useState<KeyEdit>();
  const matching = useMemo(
    () => keys.filter(({ key, value }) => includesText(key, filter) || includesText(value, filter)),
    [keys, filter],
  );
  const [shown, pager] = useUrlPaged(matching);
  const inherits = keys.some(({ from }) => from);
  const button = (label: string) => ({ variant: "subtle", c: "dimmed", title: label, "aria-label": label });
  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <UrlFilter param="key" label={t("filterKeys")} flex={1} />
        <Button
          variant="default"
          leftSection={<IconPlus size={16} />}
          disabled={!onEdit}
          onClick={() => setEditing({ key: "", value: "" })}
        >
          {t("addKey")}
        </Button>
      </Group>
      <DataTable
        label={t("view-keys")}
        minWidth={420}
        columns={[t("key"), t("value"), ...(inherits ? [t("origin")] : []), ""]}
      >
        {shown.map(({ key, value, from }) => (
          <Table.Tr key={key}>
            <Table.Td w="35%">
              <span className="mono wrap">{key}</span>
            </Table.Td>
            <Table.Td>
              <Value value={value} />
            </Table.Td>
            {inherits && (
              <Table.Td>
                <Text size="xs" c="dimmed">
                  {from ?? t("thisScope")}
                </Text>
              </Table.Td>
            )}
            <Table.Td w={offersSecret ? 142 : 112} py={4}>
              <Group gap={2} wrap="nowrap">
                {onEdit && (
                  <ActionIcon {...button(t("editKey", { key }))} onClick={() => setEditing({ key, value })}>
                    <IconPencil size={16} />
                  </ActionIcon>
                )}
                <ActionIcon
                  {...button(t("keyHistory", { key }))}
                  component={Link}
                  to={scopeUrl(scope.name, "changes", { file, key })}
                >
                  <IconHistory size={16} />
                </ActionIcon>
                {offersSecret && !from && value && !value.includes("${rollcall:") && (
                  <ActionIcon
                    {...button(t("moveToSecret", { key }))}
                    component={Link}
                    to={scopeUrl(scope.name, "secret", { file, key })}
                  >
                    <IconLock size={16} />
                  </ActionIcon>
                )}
                {onEdit && !from && (
                  <ActionIcon {...button(t("deleteKey", { key }))} onClick={() => setEditing({ key, delete: true })}>
                    <IconTrash size={16} />
                  </ActionIcon>
                )}
              </Group>
            </Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
      {shown.length === 0 && <Empty title={t(keys.length ? "noMatch" : "noKeys")} />}
      {pager}
      {editing && onEdit && <KeyDialog start={editing} onEdit={onEdit} onClose={() => setEditing(undefined)} />}
    </>
  );
}
