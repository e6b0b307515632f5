import { ActionIcon, Button, Group, Table } from "@mantine/core";
import { IconHistory, IconLock, IconPencil, IconPlus, IconTarget, IconTrash } from "@tabler/icons-react";
import { Fragment, useMemo, useState } from "react";
import { Link } from "react-router";
import type { Entry, Finding, Key, KeyEdit } from "@/api/schema";
import { AddOverrideDialog } from "@/features/overrides/AddOverrideDialog";
import { KeyOverrides, useKeyOverrides } from "@/features/overrides/KeyOverrides";
import { hasSelector } from "@/lib/overrides";
import { say } from "@/lib/phrases";
import { includesText } from "@/lib/text";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { useUrlPaged } from "@/ui/Pager";
import { UrlFilter } from "@/ui/UrlFilter";
import { Value } from "@/ui/Value";
import { DeleteKeyDialog } from "./DeleteKeyDialog";
import { KeyDialog, type Met } from "./KeyDialog";
import { KeyOrigin } from "./KeyOrigin";
import { editsToInherit, type KeyRow, withFindings, withOverridden } from "./keyRows";
import { t } from "./strings";

interface Props {
  file: Entry;
  keys: Key[];
  findings?: Finding[];
  tryEdit: (edit: KeyEdit) => Promise<Met>;
  /** Without it, the table is read-only. */
  onEdit?: (edits: KeyEdit[]) => Promise<unknown>;
  /** The keys are as they are published, so that one can be made secret. */
  offersSecret?: boolean;
}

const toneOf = (findings: Finding[]) => (findings.some(({ severity }) => severity === "error") ? "bad" : "warn");

const button = (label: string) => ({ variant: "subtle", c: "dimmed", title: label, "aria-label": label });

export function KeyTable({ file, keys, findings, tryEdit, onEdit, offersSecret }: Props) {
  const scope = useScope();
  const filter = useUrlState()[0].get("key") ?? "";
  const [editing, setEditing] = useState<KeyEdit>();
  const [deleting, setDeleting] = useState<{ row: KeyRow; inherits: boolean }>();
  const [overriding, setOverriding] = useState<string>();
  const overridden = useKeyOverrides(file);
  const offersOverride = Boolean(onEdit) && !hasSelector(file);
  const rows = useMemo(
    () => withOverridden(withFindings(keys, findings), overridden.keys()),
    [keys, findings, overridden],
  );
  const matching = useMemo(
    () => rows.filter(({ key, value = "" }) => includesText(key, filter) || includesText(value, filter)),
    [rows, filter],
  );
  const [shown, pager] = useUrlPaged(matching);
  const hasOrigins = keys.some(({ writtenIn, overrides, items }) => writtenIn || overrides || items);

  function actions(row: KeyRow) {
    const { key, value, written, writtenIn, overrides } = row;
    const isOwn = value !== undefined && !writtenIn;
    // One item of a list can go and leave the rest of the override.
    const inherits = Boolean(overrides) && (overrides?.key ?? key) === key;
    return (
      <Group gap={2} wrap="nowrap">
        {onEdit && (
          <ActionIcon {...button(t("editKey", { key }))} onClick={() => setEditing({ key, value: written ?? value })}>
            <IconPencil size={16} />
          </ActionIcon>
        )}
        {offersOverride && (
          <ActionIcon {...button(t("overrideKey", { key }))} onClick={() => setOverriding(key)}>
            <IconTarget size={16} />
          </ActionIcon>
        )}
        <ActionIcon
          {...button(t("keyHistory", { key }))}
          component={Link}
          to={scopeUrl(scope.name, "changes", { file: file.name, key })}
        >
          <IconHistory size={16} />
        </ActionIcon>
        {offersSecret && isOwn && value && !value.includes("${rollcall:") && (
          <ActionIcon
            {...button(t("moveToSecret", { key }))}
            component={Link}
            to={scopeUrl(scope.name, "secret", { file: file.name, key })}
          >
            <IconLock size={16} />
          </ActionIcon>
        )}
        {onEdit && isOwn && (
          <ActionIcon {...button(t("deleteKey", { key }))} onClick={() => setDeleting({ row, inherits })}>
            <IconTrash size={16} />
          </ActionIcon>
        )}
      </Group>
    );
  }

  function origin(row: KeyRow) {
    if (row.value === undefined) return null;
    return (
      <KeyOrigin of={row}>
        {onEdit && row.overrides && !row.writtenIn && (
          <Button variant="default" size="compact-xs" onClick={() => setDeleting({ row, inherits: true })}>
            {t("backToInherited")}
          </Button>
        )}
      </KeyOrigin>
    );
  }

  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <UrlFilter param="key" label={t("filterKeys")} flex={1} />
        <Button
          variant="default"
          leftSection={<IconPlus size={16} />}
          disabled={!onEdit}
          onClick={() => setEditing({ key: "" })}
        >
          {t("addKey")}
        </Button>
      </Group>
      <DataTable
        label={t("view-keys")}
        minWidth={420}
        columns={[t("key"), t("value"), ...(hasOrigins ? [t("origin")] : []), ""]}
      >
        {shown.map((row) => (
          <Fragment key={row.key}>
            <Table.Tr
              data-tone={row.findings.length > 0 ? toneOf(row.findings) : undefined}
              className={row.findings.length > 0 ? "washed" : undefined}
            >
              <Table.Td w={hasOrigins ? "25%" : "35%"}>
                <span className="mono wrap">{row.key}</span>
              </Table.Td>
              <Table.Td>
                <Value value={row.value} />
                {row.findings.length > 0 && (
                  <div className="ink wrap">
                    {row.findings.map(({ phrase, message }) => say(phrase, message)).join("\n")}
                  </div>
                )}
              </Table.Td>
              {hasOrigins && <Table.Td w="30%">{origin(row)}</Table.Td>}
              <Table.Td w={112 + (offersSecret ? 30 : 0) + (offersOverride ? 30 : 0)} py={4}>
                {actions(row)}
              </Table.Td>
            </Table.Tr>
            <KeyOverrides settings={overridden.get(row.key) ?? []} withOrigin={hasOrigins} />
          </Fragment>
        ))}
      </DataTable>
      {shown.length === 0 && <Empty title={t(rows.length ? "noMatch" : "noKeys")} />}
      {pager}
      {editing && onEdit && (
        <KeyDialog
          start={editing}
          keys={keys}
          tryEdit={tryEdit}
          onEdit={(edit) => onEdit([edit])}
          onClose={() => setEditing(undefined)}
        />
      )}
      {overriding !== undefined && (
        <AddOverrideDialog of={file} keyName={overriding} onClose={() => setOverriding(undefined)} />
      )}
      {deleting && onEdit && (
        <DeleteKeyDialog
          {...deleting}
          action={() =>
            onEdit(
              deleting.inherits
                ? editsToInherit(deleting.row, keys, file.format)
                : [{ key: deleting.row.key, delete: true }],
            )
          }
          onClose={() => setDeleting(undefined)}
        />
      )}
    </>
  );
}
