import "./rollcall.css";
import { Flex, Group, Loader, Paper, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { queryClient } from "@/api/queries";
import type { Progress } from "@/api/schema";
import { ReleaseRow } from "@/features/history/ReleaseRow";
import { RollbackButton } from "@/features/history/RollbackButton";
import { Alarm } from "@/features/rollouts/Alarm";
import { ProbationPanel } from "@/features/rollouts/ProbationPanel";
import { RolloutPanel } from "@/features/rollouts/RolloutPanel";
import { ScopeSchedules } from "@/features/rollouts/ScopeSchedules";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Loaded } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { Tag } from "@/ui/Tag";
import { Trouble } from "@/ui/Trouble";
import { Descendants } from "./Descendants";
import { EarlierAlarms } from "./EarlierAlarms";
import { Failures, Rejections } from "./Failures";
import { FleetGrid } from "./FleetGrid";
import { InstanceDrawer } from "./InstanceDrawer";
import { InstanceLinks } from "./InstanceLinks";
import { InstanceTable } from "./InstanceTable";
import { headline, isTakenBack, progressQuery, toneOf, undoneTitle } from "./progress";
import { ShareChart } from "./ShareChart";
import { t } from "./strings";
import { VerdictPanel } from "./VerdictPanel";

const unanswered = ({ offered, applied, fetched, rejected }: Progress) => offered - applied - fetched - rejected;

export default function RollCallPage() {
  const scope = useScope();
  const [params] = useUrlState();
  const revision = Number(params.get("revision")) || undefined;
  const instance = params.get("instance");
  const released = Boolean(revision || scope.revision || scope.candidate);
  const progress = useQuery({ ...progressQuery(scope.name, revision), enabled: released });

  // The heading and the table are read less often, and must not trail behind the end of a stage.
  const milestone =
    progress.data && `${progress.data.state} ${unanswered(progress.data) === 0 && progress.data.offered}`;
  useEffect(() => {
    if (!milestone) return;
    for (const name of ["scope", "instances", "schedules"])
      queryClient.invalidateQueries({ queryKey: [name, scope.name] });
  }, [milestone, scope.name]);

  return (
    <>
      <Trouble phrase={progress.data?.stalePhrase} />
      {released && (
        <Loaded query={progress}>{(loaded) => <Spread key={loaded.release.revision} progress={loaded} />}</Loaded>
      )}
      {scope.children.length > 0 && <Descendants />}
      <ScopeSchedules />
      <InstanceTable />
      {instance && <InstanceDrawer id={instance} />}
    </>
  );
}

function Spread({ progress }: { progress: Progress }) {
  const scope = useScope();
  const { state, release, stragglers, stranded, strandedIds, outdated, outdatedIds, verdict } = progress;
  const { revision, probation, undoes } = release;
  const unheard = state === "unheard";
  const moving = state === "spreading" && (!release.rollout || ["running", "promoted"].includes(release.rollout.state));

  return (
    <>
      {probation?.open && <Alarm probation={probation} />}
      <EarlierAlarms before={revision} />
      {undoes && state !== "superseded" && (
        <Notice tone="warn" title={undoneTitle(undoes)}>
          <span>
            {t("isUndo", { revision })}{" "}
            <TextLink
              to={scopeUrl(scope.name, "rollcall", { revision: Math.max(...undoes) })}
              inherit
              underline="always"
            >
              {t("seeWhy")}
            </TextLink>
          </span>
        </Notice>
      )}
      <Paper p="md">
        <Stack>
          <Group gap="sm" role="status" data-tone={toneOf(progress)}>
            <Title order={2} fz={{ base: "1.3rem", sm: "1.6rem" }} className="ink">
              {unheard ? t("published", { revision }) : headline(progress)}
            </Title>
            {moving && <Loader size="xs" />}
            {unheard && scope.children.length === 0 && <Tag tone="warn">{headline(progress)}</Tag>}
          </Group>
          <ReleaseRow release={release}>
            {(state === "superseded" || state === "undone") && (
              <LinkButton to={scopeUrl(scope.name, "rollcall")} variant="default" size="xs">
                {t("toNewest")}
              </LinkButton>
            )}
            {revision === scope.revision && !scope.archived && !probation?.open && (
              <RollbackButton release={release} urgent={state === "rejected"} />
            )}
          </ReleaseRow>
          {progress.live + progress.cutOff > 0 && state !== "superseded" && (
            <Flex gap="xl" direction={{ base: "column", md: "row" }}>
              <FleetGrid progress={progress} />
              {progress.live > 0 && !isTakenBack(progress) && <ShareChart progress={progress} />}
            </Flex>
          )}
          {state === "aborted" && <Notice tone="plain">{t("abortedHint", { count: progress.offered })}</Notice>}
          {stranded > 0 && (
            <Notice tone="warn" title={t("stranded", { count: stranded, revision })}>
              <InstanceLinks ids={strandedIds} total={stranded} />
            </Notice>
          )}
          {outdated && outdatedIds && state !== "superseded" && (
            <Notice tone="plain" title={t("outdated", { count: outdated })}>
              <InstanceLinks ids={outdatedIds} total={outdated} />
            </Notice>
          )}
          {stragglers.length > 0 && state === "spreading" && (
            <Text size="sm">
              <strong>{t("waitingFor")}</strong> <InstanceLinks ids={stragglers} total={unanswered(progress)} />
            </Text>
          )}
        </Stack>
      </Paper>
      <Rejections progress={progress} />
      <Failures progress={progress} />
      {release.rollout && <RolloutPanel rollout={release.rollout} />}
      {verdict && <VerdictPanel verdict={verdict} />}
      {probation && <ProbationPanel probation={probation} withoutSignals={!verdict && progress.live > 0} />}
    </>
  );
}
