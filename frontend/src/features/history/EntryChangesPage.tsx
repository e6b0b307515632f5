import { Button, Stack } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { Navigate, useSearchParams } from "react-router";
import { getDiff, listReleases } from "@/api/queries";
import type { EntryDiff, Release } from "@/api/schema";
import { type Ref, refIn, scopeUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { DiffList, KeyDiffTable } from "@/ui/DiffList";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Section } from "@/ui/Section";
import { ReleaseRow } from "./ReleaseRow";
import { t } from "./strings";

const enough = 5;
const releasesPerStep = 200;

/** Reads back through the history until it has a few changes of the entry, or of one of its keys. */
async function findChanges(scope: string, entry: Ref, key: string | null, before: number | undefined) {
  const { releases, more } = await listReleases(scope, { before, limit: releasesPerStep });
  const found: { release: Release; diff: EntryDiff }[] = [];
  for (const release of releases) {
    if (found.length === enough) return { found, next: release.revision + 1 };
    const allListed = release.changed.length === release.changedCount;
    if (allListed && !release.changed.includes(spellRef(entry))) continue;
    const { entries } = await getDiff(scope, { to: release.revision });
    const diff = entries.find((one) => spellRef(one) === spellRef(entry));
    const keys = diff?.keys?.filter((change) => !key || change.key === key);
    // A secret file's diff has no keys, so any of its changes may be the key's.
    if (diff && (!key || diff.secret || keys?.length)) found.push({ release, diff: { ...diff, keys } });
  }
  return { found, next: more ? releases.at(-1)?.revision : undefined };
}

/** Who changed ?file=NAME, ?item=NAME or ?file=NAME&key=KEY, and why. */
export default function EntryChangesPage() {
  const scope = useScope();
  const [params] = useSearchParams();
  const entry = refIn(params);
  return entry ? (
    <Changes entry={entry} keyName={params.get("key")} />
  ) : (
    <Navigate replace to={scopeUrl(scope.name, "history")} />
  );
}

function Changes({ entry, keyName }: { entry: Ref; keyName: string | null }) {
  const scope = useScope();
  const changes = useInfiniteQuery({
    queryKey: ["entryChanges", scope.name, entry, keyName],
    queryFn: ({ pageParam }) => findChanges(scope.name, entry, keyName, pageParam),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
  });
  return (
    <Loaded query={changes}>
      {({ pages }) => {
        const found = pages.flatMap((page) => page.found);
        return (
          <Section title={t(keyName ? "whoChangedKey" : "whoChanged", { name: entry.name, key: keyName ?? "" })} rows>
            {found.map(({ release, diff }) => (
              <Stack key={release.revision} gap="xs">
                <ReleaseRow release={release} />
                {keyName && diff.keys ? (
                  <KeyDiffTable name={diff.name} keys={diff.keys} />
                ) : (
                  <DiffList entries={[diff]} />
                )}
              </Stack>
            ))}
            {found.length === 0 && <Empty title={t(changes.hasNextPage ? "noChangeYet" : "neverChanged")} />}
            {changes.hasNextPage && (
              <div>
                <Button variant="default" loading={changes.isFetchingNextPage} onClick={() => changes.fetchNextPage()}>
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
