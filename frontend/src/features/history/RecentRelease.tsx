import type { Release } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { LinkButton } from "@/ui/links";
import { ReleaseRow } from "./ReleaseRow";
import { t } from "./strings";
import { UndoButton } from "./UndoButton";

/** A release in a list of all scopes, with the way to undo it. */
export function RecentRelease({ release }: { release: Release }) {
  const { scope, revision } = release;
  return (
    <ReleaseRow release={release} withScope>
      <UndoButton release={release} />
      <LinkButton to={scopeUrl(scope, "rollcall", { revision })} variant="default" size="xs">
        {t("rollCall")}
      </LinkButton>
    </ReleaseRow>
  );
}
