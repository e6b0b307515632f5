import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { t } from "./strings";

interface Props {
  label: string;
  /** The headings. An empty one heads a column of buttons. */
  columns: ReactNode[];
  minWidth?: number;
  children: ReactNode;
}

/** A table that scrolls sideways, by keyboard too, where the screen is too narrow for it. */
export function DataTable({ label, columns, minWidth = 560, children }: Props) {
  return (
    <Table.ScrollContainer
      type="native"
      pos="relative"
      minWidth={minWidth}
      tabIndex={0}
      role="group"
      aria-label={label}
    >
      <Table aria-label={label}>
        <Table.Thead>
          <Table.Tr>
            {[...columns.entries()].map(([position, heading]) => (
              <Table.Th key={position} c="dimmed" fw={600} fz="xs">
                {heading || <VisuallyHidden>{t("actions")}</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>{children}</Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}
