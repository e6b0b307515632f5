import { Group, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Comparison, KeyRef, Row } from "@/api/schema";
import { baseOf, splitName } from "@/lib/overrides";
import { includesText } from "@/lib/text";
import { keyUrl, useUrlState } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { ForTag } from "@/ui/EntryName";
import { TextLink } from "@/ui/links";
import { useUrlPaged } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { UrlFilter } from "@/ui/UrlFilter";
import { TypedValue } from "@/ui/Value";
import { t } from "./strings";

export const rowId = ({ kind, name, key }: KeyRef) => JSON.stringify([kind, name, key ?? ""]);

/** A row's key as one of the scopes calls it, whose file may have its documents in another order. */
export const keyIn = ({ kind, name, key, cells }: Row, column: number): KeyRef => ({
  kind,
  name,
  key: cells[column]?.key ?? key,
});

export const matchingRows = (rows: Row[], text: string) =>
  rows.filter(({ name, key, cells }) => includesText([name, key, ...cells.map(({ value }) => value)].join("\n"), text));

/** The controls whose state both comparisons keep in the URL. */
export function ComparisonFilters({ children }: { children?: ReactNode }) {
  return (
    <Group>
      <UrlFilter label={t("filter")} flex="1 1 200px" />
      <UrlCheckbox param="all" label={t("showEqual")} />
      {children}
    </Group>
  );
}

interface Props {
  comparison: Comparison;
  /** Controls for a first and a last column. */
  before?: (row: Row) => ReactNode;
  after?: (row: Row) => ReactNode;
}

export function ComparisonTable({ comparison: { scopes, rows }, before, after }: Props) {
  const [params] = useUrlState();
  const [shown, pager] = useUrlPaged(matchingRows(rows, params.get("q") ?? ""));
  if (shown.length === 0) return <Empty title={t(rows.length ? "noMatch" : "noDifference")} />;
  const lastPlaceOf = (row: Row) => {
    const column = row.cells.findLastIndex(({ present }) => present);
    return keyUrl(scopes[column]?.name ?? "", keyIn(row, column));
  };
  const headings = scopes.map(({ name }) => <ScopeName key={name} scope={name} />);
  return (
    <div>
      <DataTable
        label={t("comparison")}
        minWidth={160 + 170 * scopes.length + (after ? 240 : 0)}
        columns={[...(before ? [""] : []), t("key"), ...headings, ...(after ? [""] : [])]}
      >
        {shown.map((row) => (
          <Table.Tr key={rowId(row)}>
            {before && <Table.Td w={36}>{before(row)}</Table.Td>}
            <Table.Td className="wrap">
              <TextLink to={lastPlaceOf(row)} className="mono" fz="0.8125rem">
                {row.key ?? baseOf(row).name}
              </TextLink>
              <Text size="xs" c="dimmed">
                {row.key ? baseOf(row).name : t(`kind-${row.kind}`)}
              </Text>
              <ForTag selectors={splitName(row.name).selectors} />
            </Table.Td>
            {row.cells.map((cell, column) => (
              <Table.Td
                key={scopes[column]?.name}
                data-tone="warn"
                className={row.differs && params.has("all") ? "washed" : undefined}
              >
                {(cell.present || !cell.from) && (
                  <TypedValue value={cell.present ? cell.value : undefined} type={cell.type} />
                )}{" "}
                {cell.specific && <Tag tone="info">{t("specific")}</Tag>}
                <Text size="xs" c="dimmed">
                  {cell.from && t("inheritedFrom", { scope: cell.from })}
                  {cell.overrides && t("overrides", { scope: cell.overrides })}
                </Text>
              </Table.Td>
            ))}
            {after && <Table.Td w={1}>{after(row)}</Table.Td>}
          </Table.Tr>
        ))}
      </DataTable>
      {pager}
    </div>
  );
}
