import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call, pathOf } from "@/api/client";
import type { Entry } from "@/api/schema";
import { entryUrl, type Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { LinkButton } from "@/ui/links";
import { t } from "./strings";

interface Props {
  entry: Ref;
  /** Those that the scope has, with the user's draft. */
  entries: Entry[];
  /** What to say unless it has been renamed. */
  children: ReactNode;
}

/** Leads from a name that the scope lacks to the one that the draft, or a release, has given its entry. */
export function MissingEntry({ entry: { kind, name }, entries, children }: Props) {
  const scope = useScope();
  const params = { path: pathOf(scope.name), query: { kind, name, limit: 1 } };
  const history = useQuery({
    queryKey: ["lastChange", params, scope.revision],
    queryFn: () => call(api.GET("/api/v1/scopes/{app}/{version}/{env}/key-history", { params })),
  });
  const last = history.data?.changes[0];
  const drafted = entries.find((entry) => entry.kind === kind && entry.renamedFrom === name);
  const to = drafted?.name ?? (last?.from === name ? last.name : undefined);
  if (!to) return history.isPending ? null : children;
  return (
    <Empty title={t("renamedTo", { from: name, to })}>
      <LinkButton to={entryUrl(scope.name, { kind, name: to })}>{t("open", { name: to })}</LinkButton>
    </Empty>
  );
}
