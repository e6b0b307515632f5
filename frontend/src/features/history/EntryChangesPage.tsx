import { Button, Stack } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { Navigate } from "react-router";
import { api, call, pathOf } from "@/api/client";
import type { Release } from "@/api/schema";
import { type Ref, refIn, scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { spellName } from "@/ui/EntryName";
import { KeyDiffTable } from "@/ui/KeyDiffTable";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ScopeDiff } from "@/ui/ScopeDiff";
import { Section } from "@/ui/Section";
import { ReleaseRow } from "./ReleaseRow";
import { t } from "./strings";

/** Who changed ?file=NAME, ?item=NAME or ?file=NAME&key=KEY, and why. */
export default function EntryChangesPage() {
  const scope = useScope();
  const [params] = useUrlState();
  const entry = refIn(params);
  return entry ? (
    <Changes entry={entry} keyName={params.get("key") ?? ""} />
  ) : (
    <Navigate replace to={scopeUrl(scope.name, "history")} />
  );
}

function Changes({ entry, keyName }: { entry: Ref; keyName: string }) {
  const path = pathOf(useScope().name);
  const query = { ...entry, key: keyName, limit: keyName ? 20 : 5 };
  const history = useInfiniteQuery({
    queryKey: ["keyHistory", path, query],
    queryFn: ({ pageParam: before }) =>
      call(
        api.GET("/api/v1/scopes/{app}/{version}/{env}/key-history", { params: { path, query: { ...query, before } } }),
      ),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.before,
  });
  return (
    <Loaded query={history}>
      {({ pages }) => {
        const changes = pages.flatMap((page) => page.changes);
        const prunedAt = pages.at(-1)?.prunedAt;
        return (
          <Section
            title={t(keyName ? "whoChangedKey" : "whoChanged", { name: spellName(entry.name), key: keyName })}
            rows
          >
            {changes.map(({ release, name = entry.name, from, oldPurged, newPurged, ...values }) => (
              <Stack key={release.revision} gap="xs">
                <ReleaseRow release={release} />
                {(values.old ?? values.new) === undefined || (from && !keyName) || oldPurged || newPurged ? (
                  <WholeEntry release={release} entry={{ kind: entry.kind, name }} />
                ) : (
                  <KeyDiffTable name={name} keys={[{ key: keyName || spellName(name), ...values }]} />
                )}
              </Stack>
            ))}
            {changes.length === 0 && !prunedAt && (
              <Empty title={t(history.hasNextPage ? "noChangeYet" : "neverChanged")} />
            )}
            {prunedAt && (
              <div>
                <Notice tone="plain">{t("prunedAt", { revision: prunedAt })}</Notice>
              </div>
            )}
            {history.hasNextPage && (
              <div>
                <Button variant="default" loading={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
                  {t("lookFurther")}
                </Button>
              </div>
            )}
          </Section>
        );
      }}
    </Loaded>
  );
}

function WholeEntry({ release, entry }: { release: Release; entry: Ref }) {
  return <ScopeDiff scope={release.scope} query={{ to: release.revision }} only={entry} />;
}
