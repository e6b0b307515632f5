import { Button, Paper } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearchParams } from "react-router";
import { api, call } from "@/api/client";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { ComparisonFilters, ComparisonTable } from "./ComparisonTable";
import { t } from "./strings";

export default function EnvsPage() {
  const { app = "", version = "" } = useParams();
  const query = { version, all: useSearchParams()[0].has("all") };
  const comparison = useQuery({
    queryKey: ["envs", app, query],
    queryFn: () => call(api.GET("/api/v1/apps/{app}/envs", { params: { path: { app }, query } })),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHeader title={t("envsOf", { app, version })} hint={t("envsHint")}>
        <Button component={Link} to={`/schemas/${app}`} variant="default">
          {t("schemas")}
        </Button>
      </PageHeader>
      <ComparisonFilters />
      <Loaded query={comparison}>
        {(loaded) => (
          <Paper p="xs">
            <ComparisonTable comparison={loaded} />
          </Paper>
        )}
      </Loaded>
    </>
  );
}
