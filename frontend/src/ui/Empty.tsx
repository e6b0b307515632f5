import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

/** Stands where there is nothing to show. Its children are the next steps. */
export function Empty({ title, hint, children }: { title: string; hint?: string; children?: ReactNode }) {
  return (
    <Stack align="center" ta="center" gap={6} px="md" py={36}>
      <Text fw={600}>{title}</Text>
      {hint && (
        <Text size="sm" c="dimmed" maw={560} textWrap="balance">
          {hint}
        </Text>
      )}
      {children && (
        <Group justify="center" gap="xs" mt="xs">
          {children}
        </Group>
      )}
    </Stack>
  );
}
