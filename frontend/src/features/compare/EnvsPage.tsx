import { Group, Paper } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { api, call, pathOf } from "@/api/client";
import { useMay } from "@/api/rights";
import type { Comparison } from "@/api/schema";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { nearness } from "@/ui/envs";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { PageHeader } from "@/ui/PageHeader";
import { ComparisonFilters, ComparisonTable } from "./ComparisonTable";
import { t } from "./strings";

const rankOf = (scope: string) => nearness(pathOf(scope).env);

function productionLast({ scopes, rows, ...rest }: Comparison): Comparison {
  const ranks = scopes.map(({ name }) => rankOf(name));
  const ordered = <T,>(columns: T[]) =>
    [...columns.entries()].sort(([a], [b]) => (ranks[a] ?? 0) - (ranks[b] ?? 0)).map(([, column]) => column);
  return { ...rest, scopes: ordered(scopes), rows: rows.map((row) => ({ ...row, cells: ordered(row.cells) })) };
}

export default function EnvsPage() {
  const { app = "", version = "" } = useParams();
  const query = { version, all: useUrlState()[0].has("all") };
  const comparison = useQuery({
    queryKey: ["envs", app, query],
    queryFn: () => call(api.GET("/api/v1/apps/{app}/envs", { params: { path: { app }, query } })),
    select: productionLast,
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHeader title={t("envsOf", { app, version })} hint={t("envsHint")}>
        <LinkButton to={`/schemas/${app}`} variant="default">
          {t("schemas")}
        </LinkButton>
      </PageHeader>
      <ComparisonFilters />
      <Loaded query={comparison}>
        {(loaded) => (
          <>
            <Paper p="xs">
              <ComparisonTable comparison={loaded} />
            </Paper>
            <Promotions scopes={loaded.scopes.map(({ name }) => name)} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** A link for each step towards production that the user may take. */
function Promotions({ scopes }: { scopes: string[] }) {
  const may = useMay();
  return (
    <Group gap="xs">
      {scopes.map((target) => {
        const source = scopes.findLast((other) => rankOf(other) < rankOf(target));
        return (
          source &&
          may("editor", target) && (
            <LinkButton key={target} to={scopeUrl(target, "compare", { with: source })} variant="default">
              {t("promoteFromTo", { from: pathOf(source).env, to: pathOf(target).env })}
            </LinkButton>
          )
        );
      })}
    </Group>
  );
}
