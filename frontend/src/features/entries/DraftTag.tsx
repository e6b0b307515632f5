import type { Entry } from "@/api/schema";
import { hasSelector } from "@/lib/overrides";
import { ChangeTag } from "@/ui/ChangeTag";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";
import { useConflict } from "./useConflict";

/** What the draft does to an entry. Instances lose no entry with its override, and gain none with a new one. */
export function DraftTag({ entry }: { entry: Entry }) {
  const { draft, inherited, overrides } = entry;
  const conflict = useConflict(entry);
  if (conflict) return <Tag tone="bad">{t("inConflict")}</Tag>;
  if (draft && hasSelector(entry)) return <ChangeTag change={draft} override />;
  if (draft === "deleted" && inherited) return <Tag tone="warn">{t("inheritedAgain")}</Tag>;
  if (draft === "added" && overrides) return <Tag tone="warn">{t("overridden")}</Tag>;
  return draft && <ChangeTag change={draft} />;
}
