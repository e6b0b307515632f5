import { Select, type SelectProps } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { scopesQuery } from "@/api/queries";
import { t } from "./strings";

/** Chooses among the scopes that are not archived. */
export function ScopeSelect({ except = [], ...props }: { except?: string[] } & SelectProps) {
  const scopes = useQuery(scopesQuery).data ?? [];
  return (
    <Select
      searchable
      limit={50}
      placeholder={t("chooseScope")}
      nothingFoundMessage={t("noSuchScope")}
      data={scopes.filter(({ name, archived }) => !archived && !except.includes(name)).map(({ name }) => name)}
      {...props}
    />
  );
}
