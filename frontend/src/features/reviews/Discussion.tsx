import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ReviewDetail } from "@/api/schema";
import { nameOfActor } from "@/lib/actors";
import { say } from "@/lib/phrases";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const tones = { approve: "good", reject: "bad", withdraw: "plain", amend: "info", publish: "good" } as const;

/** A change request's notes, oldest first. Its children come after them. */
export function Discussion({ review, children }: { review: ReviewDetail; children: ReactNode }) {
  /** The step that publishes only schedules a request whose time is yet to come. */
  const stepOf = (kind: keyof typeof tones, at: string) =>
    kind === "publish" && review.at && Date.parse(at) < Date.parse(review.at) ? "schedule" : kind;
  return (
    <Section title={t("discussion")} rows>
      {[...review.notes.entries()].map(([position, { kind, author, text, textPhrase, at, void: isVoid }]) => (
        <Stack component="article" key={position} gap={2}>
          <Group gap="xs">
            <strong className="wrap">{nameOfActor(author)}</strong>
            {kind !== "comment" && <Tag tone={isVoid ? "plain" : tones[kind]}>{t(`note-${stepOf(kind, at)}`)}</Tag>}
            {isVoid && <Tag tone="warn">{t("void")}</Tag>}
            <Text size="xs" c="dimmed">
              <Time at={at} />
            </Text>
          </Group>
          {text && <span className="wrap">{say(textPhrase, text)}</span>}
        </Stack>
      ))}
      {children && <div>{children}</div>}
    </Section>
  );
}
