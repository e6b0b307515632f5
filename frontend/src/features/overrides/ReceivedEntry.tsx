import { Button, Group, SegmentedControl, Stack, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { getEntry } from "@/api/queries";
import type { EntryDetail, Key } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { Delivered } from "@/features/entries/Delivered";
import { KeyOrigin } from "@/features/entries/KeyOrigin";
import { includesText } from "@/lib/text";
import { useScope } from "@/lib/useScope";
import { DataTable } from "@/ui/DataTable";
import { Loaded } from "@/ui/Loaded";
import { usePaged } from "@/ui/Pager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Value } from "@/ui/Value";
import { ListFilter } from "./ListFilter";
import { t } from "./strings";

const keysOnAPage = 20;

/** One entry as some instances get it, with what gives each value. A secret is masked again once it closes. */
export function ReceivedEntry({ query }: { query: Parameters<typeof getEntry>[1] }) {
  const scope = useScope();
  const masked = useQuery({ queryKey: ["received", scope.name, query], queryFn: () => getEntry(scope.name, query) });
  const params = { path: pathOf(scope.name), query };
  const reveal = useAction({
    mutationFn: () => call(api.POST("/api/v1/scopes/{app}/{version}/{env}/reveal", { params })),
  });
  return (
    <Loaded query={masked}>
      {(loaded) => {
        const entry = reveal.data ?? loaded;
        return (
          <Stack gap="xs">
            {entry.secret && entry.masked ? <span className="mono">••••••••</span> : <Readable entry={entry} />}
            {entry.masked && (
              <Group gap="xs">
                {scope.mayReveal && (
                  <Button variant="default" size="xs" loading={reveal.isPending} onClick={() => reveal.mutate()}>
                    {t("reveal")}
                  </Button>
                )}
                <Text size="xs" c="dimmed">
                  {t(scope.mayReveal ? "revealIsRecorded" : "mayNotReveal")}
                </Text>
              </Group>
            )}
            <ProblemAlert error={reveal.error} />
          </Stack>
        );
      }}
    </Loaded>
  );
}

function Readable({ entry }: { entry: EntryDetail }) {
  const [view, setView] = useState("keys");
  if (entry.kind === "item" && entry.text) return <span className="mono wrap">{entry.text}</span>;
  if (!entry.keys?.length) return <Delivered entry={entry} />;
  return (
    <>
      <Group>
        <SegmentedControl
          size="xs"
          aria-label={t("view")}
          value={view}
          onChange={setView}
          data={[
            { value: "text", label: t("text") },
            { value: "keys", label: t("keys") },
          ]}
        />
      </Group>
      {view === "keys" ? <Keys name={entry.name} keys={entry.keys} /> : <Delivered entry={entry} />}
    </>
  );
}

const isOverridden = (key: Key) => Boolean(key.for || key.items?.some((item) => item.for));

/** The keys that overrides give come first, since they are why anyone looks. */
function Keys({ name, keys }: { name: string; keys: Key[] }) {
  const [filter, setFilter] = useState("");
  const matching = keys.filter(({ key, value }) => includesText(key, filter) || includesText(value, filter));
  const [shown, pager] = usePaged(
    matching.sort((a, b) => Number(isOverridden(b)) - Number(isOverridden(a))),
    keysOnAPage,
  );
  return (
    <>
      {keys.length > keysOnAPage && <ListFilter label={t("filterKeys")} value={filter} onChange={setFilter} />}
      <DataTable label={name} minWidth={420} columns={[t("key"), t("value"), t("origin")]}>
        {shown.map((key) => (
          <Table.Tr key={key.key}>
            <Table.Td w="28%">
              <span className="mono wrap">{key.key}</span>
            </Table.Td>
            <Table.Td>
              <Value value={key.value} />
            </Table.Td>
            <Table.Td w="40%">
              <KeyOrigin of={key} />
            </Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
      {pager}
    </>
  );
}
