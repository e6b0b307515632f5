import { useQuery } from "@tanstack/react-query";
import { queryClient, scopeQuery } from "@/api/queries";
import { useScope } from "@/lib/useScope";
import { Loaded } from "@/ui/Loaded";
import { usePaged } from "@/ui/Pager";
import { ScopesProgress } from "./ScopesProgress";
import { t } from "./strings";

async function withDescendants(children: string[]) {
  const found = new Set<string>();
  for (let next = children; next.length > 0; ) {
    for (const name of next) found.add(name);
    const details = await Promise.all(next.map((name) => queryClient.fetchQuery(scopeQuery(name))));
    next = [...new Set(details.flatMap((detail) => detail.children))].filter((name) => !found.has(name));
  }
  return [...found];
}

/** The roll calls of the scopes that a parent's releases reach. */
export function Descendants() {
  const [children, pager] = usePaged(useScope().children);
  const scopes = useQuery({ queryKey: ["descendants", children], queryFn: () => withDescendants(children) });
  return (
    <>
      <Loaded query={scopes}>{(names) => <ScopesProgress title={t("descendants")} scopes={names} />}</Loaded>
      {pager}
    </>
  );
}
