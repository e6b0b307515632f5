import { Button, Group, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { useMay } from "@/api/rights";
import type { StoredNacosRoute } from "@/api/schema";
import { nameOfActor } from "@/lib/actors";
import { includesText } from "@/lib/text";
import { useUrlState } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { UrlFilter } from "@/ui/UrlFilter";
import { Resolver } from "./Resolver";
import { AddDialog, RemoveDialog } from "./RouteDialogs";
import { spellMatch, spellTarget } from "./routes";
import { t } from "./strings";

export default function RoutesPage() {
  const isAdmin = useMay()("admin");
  const [params] = useUrlState();
  const list = useQuery({ queryKey: ["nacos-routes"], queryFn: () => call(api.GET("/api/v1/nacos/routes")) });
  const routes = list.data?.routes ?? [];
  const typed = params.get("q") ?? "";
  const [shown, pager] = useUrlPaged(
    routes.filter((route) => includesText(`${spellMatch(route)} ${spellTarget(route)}`, typed)),
  );
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<StoredNacosRoute>();
  const columns = [t("namespace"), t("group"), t("dataId"), t("leadsTo"), t("added"), ...(isAdmin ? [""] : [])];
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")}>
        {isAdmin && <Button onClick={() => setAdding(true)}>{t("add")}</Button>}
      </PageHeader>
      <Resolver />
      <Loaded query={list}>
        {() => (
          <Section
            title={t("routes")}
            hint={t("precedence")}
            actions={routes.length > 0 && <UrlFilter label={t("filter")} />}
          >
            {shown.length > 0 && (
              <DataTable label={t("routes")} columns={columns} minWidth={720}>
                {shown.map((route) => (
                  <Row key={spellMatch(route)} route={route} onRemove={isAdmin ? setRemoving : undefined} />
                ))}
              </DataTable>
            )}
            {routes.length === 0 && <Empty title={t("none")} hint={t("noneHint")} />}
            {routes.length > 0 && shown.length === 0 && <Empty title={t("noMatch")} />}
          </Section>
        )}
      </Loaded>
      {pager}
      {adding && <AddDialog onClose={() => setAdding(false)} />}
      {removing && <RemoveDialog route={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}

function Row({ route, onRemove }: { route: StoredNacosRoute; onRemove?: (route: StoredNacosRoute) => void }) {
  const cell = (name?: string) => (
    <Table.Td>
      {name ? (
        <span className="mono wrap">{name}</span>
      ) : (
        <Text span size="sm" c="dimmed">
          {t("any")}
        </Text>
      )}
    </Table.Td>
  );
  return (
    <Table.Tr>
      {cell(route.namespace)}
      {cell(route.group)}
      {cell(route.dataId)}
      <Table.Td>
        <Group gap="xs">
          <span className="wrap">{spellTarget(route)}</span>
          {route.noScope && <Tag tone="warn">{t("leadsNowhere")}</Tag>}
        </Group>
      </Table.Td>
      <Table.Td c="dimmed" fz="xs">
        <span>
          {nameOfActor(route.createdBy)} · <Time at={route.createdAt} />
        </span>
      </Table.Td>
      {onRemove && (
        <Table.Td ta="right">
          <Button variant="default" size="xs" onClick={() => onRemove(route)}>
            {t("remove")}
          </Button>
        </Table.Td>
      )}
    </Table.Tr>
  );
}
