import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ReviewNote } from "@/api/schema";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const tones = { approve: "good", reject: "bad", withdraw: "plain", amend: "info", publish: "good" } as const;

/** A change request's notes, oldest first. Its children come after them. */
export function Discussion({ notes, children }: { notes: ReviewNote[]; children: ReactNode }) {
  return (
    <Section title={t("discussion")} rows>
      {[...notes.entries()].map(([position, { kind, author, text, at, void: isVoid }]) => (
        <Stack component="article" key={position} gap={2}>
          <Group gap="xs">
            <strong className="wrap">{author}</strong>
            {kind !== "comment" && <Tag tone={isVoid ? "plain" : tones[kind]}>{t(`note-${kind}`)}</Tag>}
            {isVoid && <Tag tone="warn">{t("void")}</Tag>}
            <Text size="xs" c="dimmed">
              <Time at={at} />
            </Text>
          </Group>
          {text && <span className="wrap">{text}</span>}
        </Stack>
      ))}
      {children && <div>{children}</div>}
    </Section>
  );
}
