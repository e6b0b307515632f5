import { Paper, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import { formatTime } from "@/lib/format";
import { nameInRef } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { Pager, pageSize, useUrlPage } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { t } from "./strings";

export default function RevealsPage() {
  const [page, turn] = useUrlPage();
  // One more than a page tells whether another follows.
  const query = { offset: page * pageSize, limit: pageSize + 1 };
  const list = useQuery({
    queryKey: ["reveals", page],
    queryFn: () => call(api.GET("/api/v1/reveals", { params: { query } })),
  });
  return (
    <>
      <PageHeader title={t("reveals")} hint={t("revealsHint")} />
      <Loaded query={list}>
        {({ reveals }) => (
          <Paper p="xs">
            {reveals.length === 0 ? (
              <Empty title={t("noReveals")} />
            ) : (
              <DataTable
                label={t("reveals")}
                columns={[t("when"), t("who"), t("address"), t("scope"), t("secret"), t("release")]}
              >
                {[...reveals.slice(0, pageSize).entries()].map(([position, reveal]) => (
                  <Table.Tr key={position}>
                    <Table.Td>{formatTime(reveal.at)}</Table.Td>
                    <Table.Td className="wrap">{reveal.actor}</Table.Td>
                    <Table.Td>{reveal.address}</Table.Td>
                    <Table.Td>
                      <ScopeName scope={reveal.scope} />
                    </Table.Td>
                    <Table.Td className="mono wrap">{nameInRef(reveal.entry)}</Table.Td>
                    <Table.Td>{reveal.revision ? `r${reveal.revision}` : t("draft")}</Table.Td>
                  </Table.Tr>
                ))}
              </DataTable>
            )}
            <Pager page={page} total={query.offset + reveals.length} openEnded onChange={turn} />
          </Paper>
        )}
      </Loaded>
    </>
  );
}
