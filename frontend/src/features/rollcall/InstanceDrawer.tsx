import { Drawer, Stack, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { instancesQuery } from "@/api/queries";
import type { Instance } from "@/api/schema";
import { WhyCutOff } from "@/features/cutoff/Missing";
import { Received } from "@/features/overrides/Received";
import { formatTime } from "@/lib/format";
import { say } from "@/lib/phrases";
import { useUrlState } from "@/lib/urls";
import { useReturnFocus } from "@/lib/useReturnFocus";
import { useScope } from "@/lib/useScope";
import { spellCrashes } from "@/ui/crashes";
import { Empty } from "@/ui/Empty";
import { Facts } from "@/ui/Facts";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { ScopeDiff } from "@/ui/ScopeDiff";
import { ScopeName } from "@/ui/ScopeName";
import { InstanceOverrides } from "./InstanceOverrides";
import { InstanceTags, isReader, spellLabels, spellRevision } from "./InstanceTags";
import { t } from "./strings";

/** All that is known of one instance, and why it differs if it does. */
export function InstanceDrawer({ id }: { id: string }) {
  const scope = useScope();
  const [, update] = useUrlState();
  useReturnFocus();
  const list = useQuery(instancesQuery(scope.name, { q: id, limit: 2000 }));
  return (
    <Drawer opened onClose={() => update({ instance: undefined })} position="right" size="xl" title={id}>
      <Loaded query={list}>
        {({ instances, revision }) => {
          // Two tokens may each have an instance of this id.
          const named = instances.filter((instance) => instance.id === id);
          return named.length ? (
            named.map((instance) => (
              <Details key={`${instance.token} ${instance.cause}`} instance={instance} stable={revision} />
            ))
          ) : (
            <Empty title={t("unknownInstance")} />
          );
        }}
      </Loaded>
    </Drawer>
  );
}

function whyGone({ left, lastCrash }: Instance) {
  if (lastCrash) return t("whyGoneAfterCrash");
  return t(left ? "whyLeft" : "whyGone");
}

function Details({ instance, stable }: { instance: Instance; stable: number }) {
  const scope = useScope();
  const { state, revision, target, error, drift, unhealthy, differs, proof, waiting, lastCrash, noSignals } = instance;
  const revisions = { runs: spellRevision(revision), target: spellRevision(target) };
  const facts: [string, ReactNode][] = [
    [t("runs"), revisions.runs],
    [t("known"), proof && state !== "gone" ? t(`proofHint-${proof}`) : ""],
    [t("shouldRun"), revisions.target],
    [t("overrides"), instance.overrides && <InstanceOverrides key="overrides" instance={instance} />],
    [t("signals"), noSignals ? "" : t(instance.signals ? "hasSignals" : "sendsNoSignals")],
    [t("host"), instance.host],
    [t("address"), instance.address],
    [t("labels"), spellLabels(instance)],
    [t("client"), `${instance.client} ${instance.clientVersion}`],
    [t("watch"), instance.watch],
    [t("token"), instance.token],
    [t("lastSeen"), formatTime(instance.lastSeen)],
  ];
  return (
    <Stack mb="xl" gap="sm">
      <ScopeName scope={scope.name} />
      <InstanceTags instance={instance} />
      {state === "gone" && <Notice tone="plain">{whyGone(instance)}</Notice>}
      <WhyCutOff instance={instance} />
      {lastCrash && (
        <Notice tone="bad" title={spellCrashes(instance) || t("state-crashed")}>
          {t("lastCrash", { time: formatTime(lastCrash.at), revision: spellRevision(lastCrash.revision) })}
          <span className="mono">{say(lastCrash.reasonPhrase, lastCrash.reason)}</span>
        </Notice>
      )}
      {error && (
        <Notice tone="bad" title={t(instance.outdated ? "whyFetchFailed" : "whyRejected", revisions)}>
          <span className="mono">{error}</span>
        </Notice>
      )}
      {instance.client === "apollo" && <Notice tone="plain">{t("whyApollo")}</Notice>}
      {instance.client === "nacos" && !isReader(instance) && <Notice tone="plain">{t("whyNacos")}</Notice>}
      {isReader(instance) && !error && (
        <Notice tone={instance.outdated ? "warn" : "plain"}>
          {t("whyReader", { ...revisions, time: formatTime(instance.lastSeen) })}
        </Notice>
      )}
      {instance.client === "disconf" && <Notice tone="plain">{t("whyDisconf")}</Notice>}
      {differs && (
        <Notice tone="warn" title={t("whyDiffers", revisions)}>
          <span className="mono">{differs.join("\n")}</span>
        </Notice>
      )}
      {waiting && (
        <Notice tone="warn" title={t("whyWaiting", revisions)}>
          {waiting}
        </Notice>
      )}
      {state === "pending" && !differs && !waiting && (
        <Notice tone="warn">{t(instance.lagging ? "whyLagging" : "whyPending", revisions)}</Notice>
      )}
      {state !== "gone" && state !== "cut_off" && target > stable && (
        <Notice tone="info">{t("whyCanary", revisions)}</Notice>
      )}
      {drift && (
        <Notice tone="warn" title={t("whyDrift")}>
          {drift}
        </Notice>
      )}
      {unhealthy && (
        <Notice tone="bad" title={t("whyUnhealthy")}>
          {unhealthy}
        </Notice>
      )}
      {noSignals && (
        <Notice tone="plain" title={t("whyNoSignals")}>
          {noSignals}
        </Notice>
      )}
      {instance.oldTokenUntil && (
        <Notice tone="warn">{t("whyOldToken", { time: formatTime(instance.oldTokenUntil) })}</Notice>
      )}
      {instance.missesOverrides && (
        <Notice tone="warn" title={t("whyMisses")}>
          {t(`misses-${instance.missesOverrides}`)}
        </Notice>
      )}
      {instance.fromCache && <Notice tone="warn">{t("whyCache")}</Notice>}
      <Facts facts={facts} />
      {revision > 0 && revision !== target && <Difference from={revision} to={target} />}
      {revision === target && target > stable && <Difference from={stable} to={target} />}
      {target > 0 && <Received key={`${target} ${instance.overrides}`} instance={instance} />}
    </Stack>
  );
}

function Difference({ from, to }: { from: number; to: number }) {
  const scope = useScope();
  return (
    <>
      <Title order={3} fz="sm">
        {t("difference", { from, to })}
      </Title>
      <ScopeDiff scope={scope.name} query={{ from, to }} />
    </>
  );
}
