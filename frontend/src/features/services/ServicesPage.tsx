import { Group, Paper, SimpleGrid, Stack, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import { poll } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Holder, Member, Service, Services } from "@/api/schema";
import { formatNumber } from "@/lib/format";
import { includesText } from "@/lib/text";
import { useUrlState } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { usePaged, useUrlPaged } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { UrlFilter } from "@/ui/UrlFilter";
import { t } from "./strings";

export default function ServicesPage() {
  const [params] = useUrlState();
  const admin = useMay()("admin");
  const query = { root: params.get("root")?.trim() };
  const tree = useQuery({
    queryKey: ["services", query],
    queryFn: () => call(api.GET("/api/v1/services", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: poll.background,
  });
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")} />
      {tree.data?.zookeeper !== false && (
        <Group gap="xs">
          <UrlFilter label={t("filter")} flex="2 1 220px" />
          {admin && <UrlFilter param="root" label={t("root")} flex="1 1 200px" leftSection={null} />}
        </Group>
      )}
      <Loaded query={tree}>
        {(loaded) =>
          loaded.zookeeper ? (
            <Tree tree={loaded} filter={params.get("q") ?? ""} />
          ) : (
            <Paper>
              <Empty title={t("needsZooKeeper")} hint={t("needsZooKeeperHint")} />
            </Paper>
          )
        }
      </Loaded>
    </>
  );
}

function Tree({ tree, filter }: { tree: Services; filter: string }) {
  const [services, pager] = useUrlPaged(
    tree.services.filter(({ name, providers, consumers }) =>
      includesText(
        [name, ...[...providers, ...consumers].flatMap(({ url, scope }) => [url, scope])].join("\n"),
        filter,
      ),
    ),
  );
  const matching = (holders: Holder[]) =>
    holders.filter(({ name, owner, scope }) => includesText([name, owner, scope].join("\n"), filter));
  return (
    <>
      {tree.truncated && <Notice tone="info">{t("truncated")}</Notice>}
      <Section title={t("under", { root: tree.root })} rows>
        {services.map((service) => (
          <ServiceRow key={service.name} service={service} />
        ))}
        {services.length === 0 && <Empty title={t("noService")} hint={t("noServiceHint")} />}
        {pager}
      </Section>
      <Holders kind="leaders" holders={matching(tree.leaders)} />
      <Holders kind="locks" holders={matching(tree.locks)} />
    </>
  );
}

function ServiceRow({ service: { name, providers, consumers, hiddenProviders } }: { service: Service }) {
  return (
    <Stack component="article" aria-label={name} gap={6}>
      <Group gap="xs">
        <strong className="wrap">{name}</strong>
        {(providers.length > 0 || !hiddenProviders) && (
          <Tag tone={providers.length ? "good" : consumers.length ? "bad" : "plain"}>
            {t("providers", { count: providers.length })}
          </Tag>
        )}
        {hiddenProviders && <Tag>{t("hiddenProviders")}</Tag>}
        {consumers.length > 0 && <Tag>{t("consumers", { count: consumers.length })}</Tag>}
      </Group>
      <SimpleGrid cols={{ base: 1, md: consumers.length ? 2 : 1 }} spacing="xs">
        <Members side="provider" members={providers} />
        <Members side="consumer" members={consumers} />
      </SimpleGrid>
    </Stack>
  );
}

function Members({ side, members }: { side: "provider" | "consumer"; members: Member[] }) {
  const [shown, pager] = usePaged([...members.entries()], 5);
  return (
    members.length > 0 && (
      <div>
        {shown.map(([position, { url, weight, scope }]) => (
          <Group key={position} gap="xs" align="baseline">
            <Text size="xs" c="dimmed" flex="none">
              {t(`side-${side}`, { weight })}
            </Text>
            <span className="mono wrap">{url}</span>
            {scope && <ScopeName scope={scope} />}
          </Group>
        ))}
        {pager}
      </div>
    )
  );
}

function Holders({ kind, holders }: { kind: "leaders" | "locks"; holders: Holder[] }) {
  const [shown, pager] = usePaged(holders, 20);
  return (
    <Section title={t(kind)} hint={holders.length ? undefined : t(`${kind}None`)}>
      {holders.length > 0 && (
        <div>
          <DataTable label={t(kind)} columns={[t("name"), t("holder"), t("fence"), t("queued"), t("waiting")]}>
            {shown.map(({ name, owner, scope, fence, queuedAt, waiting }) => (
              <Table.Tr key={name}>
                <Table.Td className="wrap" fw={600} w="30%">
                  {name}
                </Table.Td>
                <Table.Td className="wrap" w="30%">
                  <div>{owner}</div>
                  {scope && <ScopeName scope={scope} />}
                </Table.Td>
                <Table.Td>{fence}</Table.Td>
                <Table.Td>
                  <Time at={queuedAt} />
                </Table.Td>
                <Table.Td>{formatNumber(waiting)}</Table.Td>
              </Table.Tr>
            ))}
          </DataTable>
          {pager}
        </div>
      )}
    </Section>
  );
}
