import { Table } from "@mantine/core";
import type { ReactNode } from "react";

/** Names beside their values. A fact with no value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <Table verticalSpacing={4} horizontalSpacing={0} withRowBorders={false}>
      <Table.Tbody>
        {facts
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <Table.Tr key={name}>
              <Table.Th scope="row" w={130} c="dimmed" fw={400} style={{ verticalAlign: "top" }}>
                {name}
              </Table.Th>
              <Table.Td className="wrap">{value}</Table.Td>
            </Table.Tr>
          ))}
      </Table.Tbody>
    </Table>
  );
}
