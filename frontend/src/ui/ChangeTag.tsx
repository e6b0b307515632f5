import type { EntryDiff } from "@/api/schema";
import { t } from "./strings";
import { Tag } from "./Tag";

const tones = { added: "good", changed: "warn", deleted: "bad", renamed: "warn" } as const;

interface Props {
  change: EntryDiff["change"];
  /** It is a change to an override, with which instances neither gain the entry nor lose it. */
  override?: boolean;
}

export function ChangeTag({ change, override }: Props) {
  if (override && (change === "added" || change === "deleted")) return <Tag tone="warn">{t(`override-${change}`)}</Tag>;
  return <Tag tone={tones[change]}>{t(`change-${change}`)}</Tag>;
}
