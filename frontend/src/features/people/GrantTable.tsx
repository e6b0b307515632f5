import { Table } from "@mantine/core";
import type { ReactNode } from "react";
import type { Grant } from "@/api/schema";
import { DataTable } from "@/ui/DataTable";
import { RoleTag } from "@/ui/Role";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";
import { splitSubject } from "./subjects";

export function GrantTable({ grants, actions }: { grants: Grant[]; actions?: (grant: Grant) => ReactNode }) {
  return (
    <DataTable
      label={t("grants")}
      minWidth={actions ? 560 : 300}
      columns={[t("who"), t("role"), t("scopes"), ...(actions ? [""] : [])]}
    >
      {grants.map((grant) => {
        const { kind, name } = splitSubject(grant.subject);
        return (
          <Table.Tr key={`${grant.subject} ${grant.scope}`}>
            <Table.Td className="wrap">
              <strong>{name}</strong> {kind !== "user" && <Tag tone="info">{t(`kind-${kind}`)}</Tag>}
            </Table.Td>
            <Table.Td>
              <RoleTag of={grant} />
            </Table.Td>
            <Table.Td className="mono wrap">{grant.scope}</Table.Td>
            {actions && <Table.Td>{actions(grant)}</Table.Td>}
          </Table.Tr>
        );
      })}
    </DataTable>
  );
}
