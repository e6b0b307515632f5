import { Button, Code, Group, Stack, Text } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { useRef } from "react";
import { t } from "./strings";

/** Text to copy. The button also selects it, since browsers offer no clipboard on plain HTTP. */
export function Snippet({ label, text }: { label: string; text: string }) {
  const clipboard = useClipboard();
  const code = useRef<HTMLElement>(null);
  function copy() {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    clipboard.copy(text);
  }
  return (
    <Stack component="figure" aria-label={label} gap={4} m={0}>
      <Group justify="space-between">
        <Text size="sm" fw={600}>
          {label}
        </Text>
        <Button
          variant="default"
          size="compact-sm"
          leftSection={clipboard.copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
          onClick={copy}
        >
          {t(clipboard.error ? "pressToCopy" : clipboard.copied ? "copied" : "copy")}
        </Button>
      </Group>
      <Code ref={code} block className="wrap">
        {text}
      </Code>
    </Stack>
  );
}
