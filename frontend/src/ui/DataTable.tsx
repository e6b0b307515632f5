import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { t } from "./strings";

const phoneWidth = 375;

interface Props {
  label: string;
  /** The headings. An empty one heads a column of buttons. */
  columns: ReactNode[];
  minWidth?: number;
  children: ReactNode;
}

/**
 * A table that scrolls sideways, by keyboard too, where the screen is too narrow for it.
 * On a phone, a wide one with plain headings shows each row as a card of labelled cells instead.
 */
export function DataTable({ label, columns, minWidth = 560, children }: Props) {
  const cards = minWidth > phoneWidth && columns.every((heading) => typeof heading === "string");
  const headings = columns.map((heading, position) => [`--heading-${position + 1}`, JSON.stringify(heading)]);
  return (
    <Table.ScrollContainer
      className={cards ? "cards" : undefined}
      style={cards ? Object.fromEntries(headings) : undefined}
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
