import { Button, Checkbox, Group, Paper, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { atLeast, isEditable } from "@/api/rights";
import type { Comparison, Row } from "@/api/schema";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { hasSelector } from "@/lib/overrides";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
import { Loaded } from "@/ui/Loaded";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { ComparisonFilters, ComparisonTable, keyIn, matchingRows, rowId } from "./ComparisonTable";
import { useMarkSpecific } from "./SpecificKeys";
import { t } from "./strings";

const isSpecific = (row: Row) => row.cells[1]?.specific ?? false;
const canPromote = (row: Row) => row.differs && !isSpecific(row);

/** An override's key is named with its selector, or it would read like the file's own. */
const labelOf = (row: Row) =>
  row.key && hasSelector(row) ? `${row.key} · ${spellName(row.name)}` : (row.key ?? spellName(row.name));

/** The differences from a source, of which the user picks those to take into this scope. */
export function Promotion({ source }: { source: string }) {
  const scope = useScope();
  const [params, update] = useUrlState();
  const [picked, setPicked] = useState(new Set<string>());
  const mark = useMarkSpecific();
  const query = { with: scope.name, own: !params.has("delivered"), all: params.has("all") };
  const comparison = useQuery({
    queryKey: ["compare", source, query],
    queryFn: () =>
      call(api.GET("/api/v1/scopes/{app}/{version}/{env}/compare", { params: { path: pathOf(source), query } })),
    // What was picked is what is promoted, so the revisions must not move unseen.
    refetchOnWindowFocus: false,
    placeholderData: keepPreviousData,
  });

  function toggle(row: Row) {
    const next = new Set(picked);
    if (!next.delete(rowId(row))) next.add(rowId(row));
    setPicked(next);
    // After a reload the URL still says "promote", and the first pick must not open the preview.
    if (params.has("promote")) update({ promote: undefined }, { replace: true });
  }

  const checkbox = (row: Row) => (
    <Checkbox
      aria-label={t("pick", { key: labelOf(row) })}
      disabled={!canPromote(row)}
      checked={canPromote(row) && picked.has(rowId(row))}
      onChange={() => toggle(row)}
    />
  );
  const markButton = (row: Row) =>
    !isSpecific(row) && (
      <Button
        variant="default"
        size="compact-xs"
        fw={400}
        onClick={() => mark.mutate({ key: keyIn(row, 1), specific: true })}
      >
        {t("markSpecific", { env: scope.env })}
      </Button>
    );

  function view(loaded: Comparison) {
    const rows = loaded.rows.filter((row) => canPromote(row) && picked.has(rowId(row)));
    if (params.has("promote") && rows.length > 0) {
      return (
        <>
          <Publish comparison={loaded} rows={rows} compareAgain={() => comparison.refetch()} />
          <Group>
            <Button variant="default" onClick={() => update({ promote: undefined })}>
              {t("pickAgain")}
            </Button>
          </Group>
        </>
      );
    }
    const promotable = query.own && isEditable(scope) && loaded.rows.length > 0;
    // A secret, an override for some instances, or the deletion of a key, is taken only where it is picked by itself.
    const ordinary = matchingRows(loaded.rows, params.get("q") ?? "").filter(
      ({ name, cells: [from] }) => from?.present && !from.secret && !hasSelector({ name }),
    );
    return (
      <Paper p="md">
        <Stack gap="xs">
          <ComparisonFilters>
            <UrlCheckbox param="delivered" label={t("asDelivered")} />
          </ComparisonFilters>
          <Text size="sm" c="dimmed">
            {t(query.own ? "ownHint" : "deliveredHint")}
          </Text>
          <ComparisonTable
            comparison={loaded}
            before={promotable ? checkbox : undefined}
            after={promotable && atLeast(scope.role, "publisher") ? markButton : undefined}
          />
          <ProblemAlert error={mark.error} />
          {promotable && (
            <Group gap="xs">
              <Button disabled={rows.length === 0} onClick={() => update({ promote: 1 })}>
                {t("promote", { count: rows.length, env: scope.env })}
              </Button>
              <Button variant="default" onClick={() => setPicked(new Set(rows.length ? [] : ordinary.map(rowId)))}>
                {rows.length ? t("pickNone") : t(loaded.rows.some(hasSelector) ? "pickAllButOverrides" : "pickAll")}
              </Button>
            </Group>
          )}
        </Stack>
      </Paper>
    );
  }

  return <Loaded query={comparison}>{view}</Loaded>;
}

interface PublishProps {
  comparison: Comparison;
  rows: Row[];
  compareAgain: () => void;
}

function Publish({ comparison, rows, compareAgain }: PublishProps) {
  const [source, target] = comparison.scopes;
  const scope = useScope();
  const body = {
    from: source?.name ?? "",
    fromRevision: source?.revision,
    base: target?.revision,
    keys: rows.map(({ kind, name, key }) => ({ kind, name, key })),
  };
  const path = pathOf(scope.name);
  return (
    <PublishFlow
      subject={body}
      timed
      sources={{ [body.from]: body.fromRevision ?? 0 }}
      keptAs={`choices for the promotion of ${body.from} to ${scope.name}`}
      whenRefused={
        body.base !== scope.revision && (
          <Group>
            <Button onClick={compareAgain}>{t("compareAgain")}</Button>
          </Group>
        )
      }
      send={(options) =>
        call(
          api.POST("/api/v1/scopes/{app}/{version}/{env}/promote", { params: { path }, body: { ...body, ...options } }),
        )
      }
    />
  );
}
