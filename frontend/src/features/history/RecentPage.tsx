import { Paper, SegmentedControl } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import { listReleases } from "@/api/queries";
import type { Release } from "@/api/schema";
import { includesText } from "@/lib/format";
import { useUrlState } from "@/lib/urls";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { UrlFilter } from "@/ui/UrlFilter";
import { RecentRelease } from "./ReleaseRow";
import { t } from "./strings";

const windows = ["1", "24", "168"] as const;

async function releasesOf(scope: string, since: number, before?: number): Promise<Release[]> {
  const { releases, more } = await listReleases(scope, { before });
  const recent = releases.filter((release) => Date.parse(release.createdAt) >= since);
  if (!more || recent.length < releases.length) return recent;
  return [...recent, ...(await releasesOf(scope, since, recent.at(-1)?.revision))];
}

async function releasesSince(since: number) {
  const { scopes } = await call(api.GET("/api/v1/scopes"));
  const touched = scopes.filter((scope) => Date.parse(scope.updatedAt) >= since);
  const releases = await Promise.all(touched.map((scope) => releasesOf(scope.name, since)));
  return releases.flat().sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

export default function RecentPage() {
  const [params, update] = useUrlState();
  const hours = windows.find((known) => known === params.get("hours")) ?? "1";
  const recent = useQuery({
    queryKey: ["recent", hours],
    queryFn: () => releasesSince(Date.now() - Number(hours) * 3_600_000),
  });
  const matching = recent.data?.filter(({ scope, author, message, changed }) =>
    includesText([scope, author, message, ...changed].join("\n"), params.get("q") ?? ""),
  );
  const [shown, pager] = useUrlPaged(matching ?? []);
  return (
    <>
      <PageHeader title={t("recent")} hint={t("recentHint")}>
        <SegmentedControl
          aria-label={t("window")}
          value={hours}
          onChange={(chosen) => update({ hours: chosen, page: undefined })}
          data={windows.map((value) => ({ value, label: t(`hours-${value}`) }))}
        />
      </PageHeader>
      <UrlFilter label={t("filterRecent")} />
      <Loaded query={recent}>
        {() => (
          <Paper className="rows">
            {shown.map((release) => (
              <RecentRelease key={`${release.scope} ${release.revision}`} release={release} />
            ))}
            {shown.length === 0 && <Empty title={t("nothingRecent")} hint={t("nothingRecentHint")} />}
          </Paper>
        )}
      </Loaded>
      {pager}
    </>
  );
}
