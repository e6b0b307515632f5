import { isEditable } from "@/api/rights";
import type { EntryDiff } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { LinkButton } from "@/ui/links";
import { t } from "./strings";

/** Offered beside a deletion whose content can still be read. */
export function HideHistoryButton({ entry: { kind, name, change, secret } }: { entry: EntryDiff }) {
  const scope = useScope();
  if (change !== "deleted" || secret || !isEditable(scope)) return null;
  return (
    <LinkButton to={scopeUrl(scope.name, "secret", { [kind]: name })} variant="default" size="xs">
      {t("hideHistory")}
    </LinkButton>
  );
}
