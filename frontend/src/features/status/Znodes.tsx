import { Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { api, call } from "@/api/client";
import { poll } from "@/api/queries";
import type { Znode } from "@/api/schema";
import { formatNumber, formatSize } from "@/lib/format";
import { useUrlState, withQuery } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { TextLink } from "@/ui/links";
import { Pager, pageSize, useUrlPage } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

const linkTo = (path: string, label: string) => (
  <TextLink to={withQuery("/status", { znode: path })} inherit underline="always">
    {label}
  </TextLink>
);

/** One level of the mirror's tree, with the way back up. */
export function Znodes({ prefix }: { prefix: string }) {
  const path = useUrlState()[0].get("znode") ?? prefix;
  const [page, turn] = useUrlPage();
  const query = { path, offset: page * pageSize, limit: pageSize };
  const level = useQuery({
    queryKey: ["znodes", query],
    queryFn: () => call(api.GET("/api/v1/znodes", { params: { query } })),
    refetchInterval: poll.background,
  });
  const steps = path.slice(prefix.length).split("/");
  return (
    <Section title={t("znodes")} hint={t("znodesHint")}>
      <nav aria-label={t("path")} className="mono wrap">
        {steps
          .map((_, depth) => prefix + steps.slice(0, depth + 1).join("/"))
          .map((above) => (
            <Fragment key={above}>
              {above === prefix ? linkTo(above, above) : <> / {linkTo(above, nameOf(above))}</>}
            </Fragment>
          ))}
      </nav>
      <Loaded query={level}>
        {({ node, children }) =>
          node.children === 0 ? (
            <Empty title={t("noChildren")} />
          ) : (
            <div>
              <DataTable label={t("znodes")} columns={[t("znode"), t("holds"), t("children"), t("changed")]}>
                {children.map((child) => (
                  <ZnodeRow key={child.path} node={child} />
                ))}
              </DataTable>
              <Pager page={page} total={node.children} onChange={turn} />
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function ZnodeRow({ node: { path, number, size, ephemeral, children, modifiedAt } }: { node: Znode }) {
  return (
    <Table.Tr>
      <Table.Td>
        <span className="mono wrap">{children > 0 ? linkTo(path, nameOf(path)) : nameOf(path)}</span>{" "}
        {ephemeral && <Tag tone="info">{t("ephemeral")}</Tag>}
      </Table.Td>
      <Table.Td>{number ?? (size > 0 && t("notShown", { size: formatSize(size) }))}</Table.Td>
      <Table.Td>{children > 0 && formatNumber(children)}</Table.Td>
      <Table.Td>{Date.parse(modifiedAt) > 0 && <Time at={modifiedAt} />}</Table.Td>
    </Table.Tr>
  );
}
