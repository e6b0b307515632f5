import { Table, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, type UseQueryOptions, useQuery } from "@tanstack/react-query";
import type { PlanPreview } from "@/api/schema";
import { formatNumber } from "@/lib/format";
import { DataTable } from "@/ui/DataTable";
import { Loaded } from "@/ui/Loaded";
import { Tag } from "@/ui/Tag";
import { planPreviewQuery } from "./plans";
import { t } from "./strings";

export type StagesQuery = (stages: string[]) => UseQueryOptions<PlanPreview>;

interface Props {
  scope: string;
  stages: string[];
  /** For a publish that reaches only some of the scope's instances. */
  query?: StagesQuery;
}

/** Who would be in each stage, among a scope's live instances. */
export function StagePreview({ scope, stages, query }: Props) {
  const [settled] = useDebouncedValue(stages, 300);
  const preview = useQuery({
    ...(query?.(settled) ?? (planPreviewQuery(scope, settled) as UseQueryOptions<PlanPreview>)),
    placeholderData: keepPreviousData,
    enabled: settled.length > 0,
  });
  if (stages.length === 0) return null;
  return (
    <Loaded query={preview}>
      {(result) => (
        <DataTable label={t("stagePreview")} minWidth={320} columns={[t("stage"), t("adds"), t("total"), t("who")]}>
          {[...result.stages.entries()].map(([position, { stage, adds, total, empty, instances }]) => (
            <Table.Tr key={position}>
              <Table.Td className="mono">{stage}</Table.Td>
              <Table.Td>+{formatNumber(adds)}</Table.Td>
              <Table.Td>
                {formatNumber(total)} / {formatNumber(result.live)}
              </Table.Td>
              <Table.Td w="55%">
                {empty ? (
                  <Tag tone="warn">{t("emptyStage")}</Tag>
                ) : (
                  <Text size="xs" c="dimmed" lineClamp={2} title={instances.join(", ")} className="wrap">
                    {instances.join(", ")}
                    {adds > instances.length && ", …"}
                  </Text>
                )}
              </Table.Td>
            </Table.Tr>
          ))}
        </DataTable>
      )}
    </Loaded>
  );
}
