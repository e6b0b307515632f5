import { Group, Paper, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { searchQuery } from "@/api/queries";
import type { SearchResult } from "@/api/schema";
import { patternFrom } from "@/lib/patterns";
import { trimPasted } from "@/lib/text";
import { keyUrl, matchUrl, useUrlState } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { spellName } from "@/ui/EntryName";
import { Loaded } from "@/ui/Loaded";
import { TextLink } from "@/ui/links";
import { Marked } from "@/ui/Marked";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { UrlFilter } from "@/ui/UrlFilter";
import { Value } from "@/ui/Value";
import { t } from "./strings";

const limit = 1000;

export default function SearchPage() {
  const [params] = useUrlState();
  const q = trimPasted(params.get("q") ?? "");
  const result = useQuery({
    ...searchQuery({ q, scope: patternFrom(params.get("scope")), limit }),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")} />
      <Group>
        <UrlFilter label={t("text")} flex="2 1 240px" maxLength={500} autoFocus />
        <UrlFilter param="scope" label={t("pattern")} flex="1 1 200px" leftSection={null} />
      </Group>
      {q && result.data?.secretsSkipped && <Notice tone="info">{t("secretsSkipped")}</Notice>}
      <Paper p="xs">
        {q ? (
          <Loaded query={result}>{(found) => <Matches result={found} typed={q} />}</Loaded>
        ) : (
          <Empty title={t("start")} />
        )}
      </Paper>
    </>
  );
}

function Matches({ result: { matches, more }, typed }: { result: SearchResult; typed: string }) {
  const [shown, pager] = useUrlPaged([...matches.entries()]);
  if (matches.length === 0) return <Empty title={t("nothing")} hint={t("nothingHint")} />;
  return (
    <>
      {more && <Notice tone="info">{t("more", { limit })}</Notice>}
      <DataTable label={t("matches")} columns={[t("scope"), t("entry"), t("key"), t("value")]}>
        {shown.map(([position, match]) => (
          <Table.Tr key={position}>
            <Table.Td w="24%">
              <ScopeName scope={match.scope} />
              <Text size="xs" c="dimmed" className="wrap">
                {[
                  match.inheritedFrom && t("inheritedFrom", { scope: match.inheritedFrom }),
                  match.alsoIn && t("alsoIn", { count: match.alsoIn }),
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </Text>
            </Table.Td>
            <Table.Td className="wrap" w="18%">
              <TextLink to={matchUrl(match)} size="sm">
                <Marked text={spellName(match.name, match.line ? `:${match.line}` : "")} typed={typed} />
              </TextLink>
            </Table.Td>
            <Table.Td className="wrap" w="18%">
              {match.key && (
                <TextLink to={keyUrl(match.scope, match)} className="mono" fz="0.8125rem">
                  <Marked text={match.key} typed={typed} />
                </TextLink>
              )}
              {match.comment && <Tag>{t("comment")}</Tag>}
            </Table.Td>
            <Table.Td>
              {match.value ? (
                <span className="mono wrap">
                  <Marked text={match.value} typed={match.secret ? "" : typed} />
                </span>
              ) : (
                match.key && <Value value="" />
              )}
            </Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
      {pager}
    </>
  );
}
