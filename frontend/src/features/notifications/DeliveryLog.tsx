import { Button, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import { poll } from "@/api/queries";
import { useAction } from "@/api/useAction";
import { useUrlState } from "@/lib/urls";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { OlderPager, useBefore } from "@/ui/OlderPager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { UrlSelect } from "@/ui/UrlSelect";
import { t } from "./strings";

const states = ["waiting", "delivered", "failed"] as const;
const tones = { waiting: "warn", delivered: "good", failed: "bad" } as const;

export function DeliveryLog({ targets }: { targets: string[] }) {
  const [params] = useUrlState();
  const query = {
    target: targets.find((name) => name === params.get("target")),
    state: states.find((known) => known === params.get("state")),
    before: useBefore(),
  };
  const log = useQuery({
    queryKey: ["notifications", query],
    queryFn: () => call(api.GET("/api/v1/notifications", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: poll.live,
  });
  const retry = useAction({
    mutationFn: (id: number) => call(api.POST("/api/v1/notifications/{id}/retry", { params: { path: { id } } })),
  });
  const filters = (
    <>
      <UrlSelect param="target" label={t("target")} data={[{ value: "", label: t("anyTarget") }, ...targets]} />
      <UrlSelect
        param="state"
        value={query.state ?? ""}
        label={t("state")}
        data={[{ value: "", label: t("anyState") }, ...states.map((value) => ({ value, label: t(`state-${value}`) }))]}
      />
    </>
  );
  return (
    <Section title={t("log")} hint={t("logHint")} actions={filters}>
      <ProblemAlert error={retry.error} />
      <Loaded query={log}>
        {({ notifications, more }) => (
          <div>
            <DataTable label={t("log")} minWidth={720} columns={[t("when"), t("target"), t("message"), t("state"), ""]}>
              {notifications.map(({ id, createdAt, target, title, state, attempts, result, nextAt }) => (
                <Table.Tr key={id}>
                  <Table.Td w={140}>
                    <Time at={createdAt} />
                  </Table.Td>
                  <Table.Td>{target}</Table.Td>
                  <Table.Td className="wrap">{title}</Table.Td>
                  <Table.Td className="wrap" maw={320}>
                    <Tag tone={tones[state]}>{t(`state-${state}`)}</Tag>
                    {state !== "delivered" && attempts > 0 && (
                      <Text size="xs" c="dimmed">
                        {t("attempts", { count: attempts })} {result}{" "}
                        {nextAt && (
                          <>
                            · {t("next")} <Time at={nextAt} />
                          </>
                        )}
                      </Text>
                    )}
                  </Table.Td>
                  <Table.Td ta="right">
                    {state !== "delivered" && attempts > 0 && (
                      <Button variant="default" size="xs" onClick={() => retry.mutate(id)}>
                        {t("retry")}
                      </Button>
                    )}
                  </Table.Td>
                </Table.Tr>
              ))}
            </DataTable>
            {notifications.length === 0 && <Empty title={t("nothingSent")} hint={t("nothingSentHint")} />}
            <OlderPager more={more} last={notifications.at(-1)?.id} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
