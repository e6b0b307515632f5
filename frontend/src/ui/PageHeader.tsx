import { Group, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

/** Heads a page outside a scope. Its children are the page's actions. */
export function PageHeader({ title, hint, children }: { title: string; hint?: string; children?: ReactNode }) {
  useDocumentTitle(`${title} · Rollcall`);
  return (
    <Group justify="space-between" align="flex-start">
      <div className="wrap" style={{ flex: "1 1 280px" }}>
        <Title>{title}</Title>
        {hint && (
          <Text size="sm" c="dimmed" mt={2} maw={880}>
            {hint}
          </Text>
        )}
      </div>
      <Group gap="xs">{children}</Group>
    </Group>
  );
}
