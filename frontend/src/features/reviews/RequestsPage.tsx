import { Group, Paper } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { reviewsQuery } from "@/api/queries";
import { patternFrom } from "@/lib/patterns";
import { useUrlState } from "@/lib/urls";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { OlderPager, useBefore } from "@/ui/OlderPager";
import { PageHeader } from "@/ui/PageHeader";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { UrlFilter } from "@/ui/UrlFilter";
import { RequestRow } from "./RequestRow";
import { t } from "./strings";

export default function RequestsPage() {
  const [params] = useUrlState();
  const all = params.has("all");
  const list = useQuery({
    ...reviewsQuery({ all, scope: patternFrom(params.get("scope")), before: useBefore() }),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")} />
      <Group>
        <UrlFilter param="scope" label={t("filter")} flex="1 1 200px" />
        <UrlCheckbox param="all" label={t("showClosed")} />
      </Group>
      <Loaded query={list}>
        {({ reviews, rejected = [], more }) => (
          <Paper className="rows">
            {[...rejected, ...reviews].map((review) => (
              <RequestRow key={review.id} review={review} />
            ))}
            {rejected.length + reviews.length === 0 && (
              <Empty title={t(all ? "none" : "noneOpen")} hint={t("noneHint")} />
            )}
            <OlderPager more={more} last={reviews.at(-1)?.id} />
          </Paper>
        )}
      </Loaded>
    </>
  );
}
