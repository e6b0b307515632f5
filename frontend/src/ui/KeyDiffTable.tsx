import { Table } from "@mantine/core";
import type { KeyDiff } from "@/api/schema";
import { DataTable } from "./DataTable";
import { usePaged } from "./Pager";
import { t } from "./strings";
import { TypedValue } from "./Value";

export function KeyDiffTable({ name, keys }: { name: string; keys: KeyDiff[] }) {
  const [shown, pager] = usePaged(keys);
  return (
    <div>
      <DataTable label={name} minWidth={280} columns={[t("key"), t("before"), t("after")]}>
        {shown.map((change) => (
          <Table.Tr key={change.key}>
            <Table.Td w="34%">
              <span className="mono wrap">{change.key}</span>
            </Table.Td>
            <Table.Td w="33%" data-tone="bad" className={change.old === undefined ? undefined : "washed"}>
              <TypedValue value={change.old} type={change.oldType} />
            </Table.Td>
            <Table.Td data-tone="good" className={change.new === undefined ? undefined : "washed"}>
              <TypedValue value={change.new} type={change.newType} />
            </Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
      {pager}
    </div>
  );
}
