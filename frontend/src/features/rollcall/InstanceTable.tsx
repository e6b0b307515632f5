import { Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { instancesQuery } from "@/api/queries";
import type { Instance } from "@/api/schema";
import { spellCause } from "@/features/cutoff/CutOffNotice";
import { Missing } from "@/features/cutoff/Missing";
import { formatNumber } from "@/lib/format";
import { say } from "@/lib/phrases";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellCrashes } from "@/ui/crashes";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { Pager, pageSize, useUrlPage } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { Time } from "@/ui/Time";
import { UrlFilter } from "@/ui/UrlFilter";
import { UrlSelect } from "@/ui/UrlSelect";
import { InstanceLinks } from "./InstanceLinks";
import { InstanceOverrides } from "./InstanceOverrides";
import { InstanceTags, spellLabels, spellRevision } from "./InstanceTags";
import { t } from "./strings";
import { TokenNotices } from "./TokenNotices";

const states = [
  "live",
  "applied",
  "fetched",
  "outdated",
  "pending",
  "rejected",
  "cut_off",
  "unhealthy",
  "crashed",
  "lagging",
  "drifted",
  "old-token",
  "misses-overrides",
  "gone",
] as const;

/** The filter offers these only where some instance has them. */
const rareStates = ["fetched", "outdated", "old-token", "misses-overrides", "cut_off"];

export function InstanceTable() {
  const scope = useScope();
  const [params] = useUrlState();
  const [page, turn] = useUrlPage();
  const state = states.find((known) => known === params.get("state"));
  const q = params.get("q") ?? undefined;
  const list = useQuery({
    ...instancesQuery(scope.name, { state, q, offset: page * pageSize, limit: pageSize }),
    placeholderData: keepPreviousData,
  });
  const counts = list.data && {
    ...list.data.counts,
    cut_off: list.data.counts.cutOff + list.data.counts.dismissed,
    "old-token": list.data.oldToken,
    "misses-overrides": list.data.counts.missOverrides,
  };
  const nobody =
    counts !== undefined && !counts.outdated && counts.live + counts.gone + counts.cut_off + counts.unlisted === 0;
  if (nobody && scope.children.length > 0) return null;

  const filters = !nobody && (
    <>
      <UrlSelect
        param="state"
        value={state ?? ""}
        label={t("state")}
        data={[
          { value: "", label: t("anyState") },
          ...states
            .filter((value) => !rareStates.includes(value) || value === state || counts?.[value])
            .map((value) => ({
              value,
              label: `${t(`state-${value}`)} (${formatNumber(counts?.[value] ?? 0)})`,
            })),
        ]}
      />
      <UrlFilter label={t("filter")} w={260} />
    </>
  );

  return (
    <Section title={t("instances")} actions={filters}>
      {list.data && <Missing call={list.data} />}
      {list.data && <TokenNotices call={list.data} />}
      {counts?.missOverrides ? (
        <Notice tone="warn">
          <span>
            {t("missOverrides", { count: counts.missOverrides })}{" "}
            <TextLink to={scopeUrl(scope.name, "rollcall", { state: "misses-overrides" })} inherit underline="always">
              {t("showMissing")}
            </TextLink>
          </span>
        </Notice>
      ) : null}
      <Loaded query={list}>
        {({ instances, total }) =>
          nobody ? (
            <Empty title={t("nobody")} hint={t("nobodyHint")}>
              <LinkButton to={scopeUrl(scope.name, "connect")}>{t("connect")}</LinkButton>
            </Empty>
          ) : (
            <div>
              <DataTable
                label={t("instances")}
                minWidth={760}
                columns={[t("instance"), t("state"), t("runs"), t("host"), t("client"), t("labels"), t("lastSeen")]}
              >
                {instances.map((instance) => (
                  <InstanceRow key={`${instance.token} ${instance.id} ${instance.cause}`} instance={instance} />
                ))}
              </DataTable>
              {instances.length === 0 && <Empty title={t("noMatch")} />}
              <Pager page={page} total={total} onChange={turn} />
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function InstanceRow({ instance }: { instance: Instance }) {
  const { id, revision, target, state, host, client, watch, proof, lastCrash } = instance;
  const { error, unhealthy, waiting, drift, differs, noSignals } = instance;
  const crash = say(lastCrash?.reasonPhrase, lastCrash?.reason);
  const cause = instance.cause && spellCause(instance.cause, instance.token);
  const misses = instance.missesOverrides && t(`misses-${instance.missesOverrides}`);
  const reason = [cause, error, unhealthy, waiting, crash, drift, differs?.join(", "), misses, noSignals].find(Boolean);
  return (
    <Table.Tr>
      <Table.Td className="wrap">
        <InstanceLinks ids={[id]} total={1} />
      </Table.Td>
      <Table.Td maw={320}>
        <InstanceTags instance={instance} />
        {lastCrash && (
          <Text size="xs" mt={2}>
            {spellCrashes(instance)}
          </Text>
        )}
        {reason && (
          <Text size="xs" c="dimmed" truncate mt={2}>
            {reason}
          </Text>
        )}
      </Table.Td>
      <Table.Td>
        {spellRevision(revision)}
        {revision !== target && state !== "gone" && ` → ${spellRevision(target)}`}
        {proof && state === "applied" && (
          <Text size="xs" c="dimmed" title={t(`proofHint-${proof}`)}>
            {t(`proof-${proof}`)}
          </Text>
        )}
        <InstanceOverrides instance={instance} />
      </Table.Td>
      <Table.Td className="wrap">{host}</Table.Td>
      <Table.Td>
        {client} · {watch}
      </Table.Td>
      <Table.Td className="mono wrap">{spellLabels(instance)}</Table.Td>
      <Table.Td c="dimmed" w={140}>
        <Time at={instance.lastSeen} />
      </Table.Td>
    </Table.Tr>
  );
}
