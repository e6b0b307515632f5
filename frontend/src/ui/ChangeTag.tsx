import type { EntryDiff } from "@/api/schema";
import { t } from "./strings";
import { Tag } from "./Tag";

const tones = { added: "good", changed: "warn", deleted: "bad", renamed: "warn" } as const;

export function ChangeTag({ change }: { change: EntryDiff["change"] }) {
  return <Tag tone={tones[change]}>{t(`change-${change}`)}</Tag>;
}
