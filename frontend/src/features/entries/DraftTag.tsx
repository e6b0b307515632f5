import type { Entry } from "@/api/schema";
import { ChangeTag } from "@/ui/ChangeTag";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

/** What the draft does to an entry. Instances lose no entry with its override, and gain none with a new one. */
export function DraftTag({ entry: { draft, inherited, overrides } }: { entry: Entry }) {
  if (draft === "deleted" && inherited) return <Tag tone="warn">{t("inheritedAgain")}</Tag>;
  if (draft === "added" && overrides) return <Tag tone="warn">{t("overridden")}</Tag>;
  return draft && <ChangeTag change={draft} />;
}
