import { useMay } from "@/api/rights";
import type { Release } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { LinkButton } from "@/ui/links";
import { t } from "./strings";

/** Leads to the preview of a release's undoing, if the user can undo it. */
export function UndoButton({ release, urgent }: { release: Release; urgent?: boolean }) {
  const { rollout, cause } = release;
  const may = useMay();
  // What a parent caused is undone in the parent, since a child's rollback keeps its parents' revisions.
  const [, scope = release.scope, revision = release.revision] = cause?.match(/^(\S+) r(\d+)$/) ?? [];
  if (Number(revision) <= 1 || rollout?.state === "aborted" || !may("editor", scope)) return null;
  return (
    <LinkButton to={scopeUrl(scope, "rollback", { undo: revision })} variant={urgent ? "filled" : "default"} size="xs">
      {t(cause ? "rollBackParent" : "rollBackAsk")}
    </LinkButton>
  );
}
