import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import { type ReactNode, useId } from "react";

interface Props {
  title: string;
  hint?: string;
  actions?: ReactNode;
  /** Each child is a row, with a line above it. */
  rows?: boolean;
  children?: ReactNode;
}

export function Section({ title, hint, actions, rows, children }: Props) {
  const id = useId();
  return (
    <Paper component="section" aria-labelledby={id} className={rows ? "rows" : undefined} fz="sm" miw={0}>
      <Group justify="space-between" gap="xs" px="md" py="sm">
        <div className="wrap" style={{ flex: "1 1 160px" }}>
          <Title order={2} id={id}>
            {title}
          </Title>
          {hint && (
            <Text size="sm" c="dimmed" maw={880}>
              {hint}
            </Text>
          )}
        </div>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {rows || !children ? (
        children
      ) : (
        <Stack px="md" pb="md" gap="sm">
          {children}
        </Stack>
      )}
    </Paper>
  );
}
