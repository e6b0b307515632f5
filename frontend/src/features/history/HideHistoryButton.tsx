import { atLeast, isEditable } from "@/api/rights";
import type { EntryDiff } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { LinkButton } from "@/ui/links";
import { t } from "./strings";

/** What instances get under selectors is no entry: it can come of an item's override, or of several. */
const isDeletion = ({ kind, change, for: selectors }: EntryDiff) =>
  change === "deleted" && (kind === "item" || !selectors);

/** Offered to an owner beside a deletion, since a deleted entry has no page of its own. */
export function PurgeHistoryButton({ entry }: { entry: EntryDiff }) {
  const { kind, name, purged } = entry;
  const scope = useScope();
  if (!isDeletion(entry) || purged || !atLeast(scope.role, "owner")) return null;
  return (
    <LinkButton to={scopeUrl(scope.name, "purge", { [kind]: name })} variant="default" size="xs">
      {t("purgeAsk")}
    </LinkButton>
  );
}

/** Offered beside a deletion whose content can still be read. */
export function HideHistoryButton({ entry }: { entry: EntryDiff }) {
  const { kind, name, secret, purged } = entry;
  const scope = useScope();
  if (!isDeletion(entry) || secret || purged || !isEditable(scope)) return null;
  return (
    <LinkButton to={scopeUrl(scope.name, "secret", { [kind]: name })} variant="default" size="xs">
      {t("hideHistory")}
    </LinkButton>
  );
}
