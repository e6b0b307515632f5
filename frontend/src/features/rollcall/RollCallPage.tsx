import "./rollcall.css";
import { Code, Flex, Group, Loader, Paper, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { queryClient } from "@/api/queries";
import type { Progress } from "@/api/schema";
import { ReleaseRow } from "@/features/history/ReleaseRow";
import { UndoButton } from "@/features/history/UndoButton";
import { RolloutPanel } from "@/features/rollouts/RolloutPanel";
import { ScopeSchedules } from "@/features/rollouts/ScopeSchedules";
import { scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Loaded } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { Descendants } from "./Descendants";
import { FleetGrid } from "./FleetGrid";
import { InstanceDrawer } from "./InstanceDrawer";
import { InstanceLinks } from "./InstanceLinks";
import { InstanceTable } from "./InstanceTable";
import { headline, progressQuery, progressTones } from "./progress";
import { ShareChart } from "./ShareChart";
import { t } from "./strings";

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
    for (const name of ["scope", "instances"]) queryClient.invalidateQueries({ queryKey: [name, scope.name] });
  }, [milestone, scope.name]);

  return (
    <>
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
  const { state, release, rejections, stragglers } = progress;
  const unheard = state === "unheard";
  const moving = state === "spreading" && (!release.rollout || ["running", "promoted"].includes(release.rollout.state));

  return (
    <>
      <Paper p="md">
        <Stack>
          <Group gap="sm" role="status" data-tone={unheard ? "plain" : progressTones[state]}>
            <Title order={2} fz={{ base: "1.3rem", sm: "1.6rem" }} className="ink">
              {unheard ? t("published", { revision: release.revision }) : headline(progress)}
            </Title>
            {moving && <Loader size="xs" />}
            {unheard && scope.children.length === 0 && <Tag tone="warn">{headline(progress)}</Tag>}
          </Group>
          <ReleaseRow release={release}>
            {state === "superseded" && (
              <LinkButton to={scopeUrl(scope.name, "rollcall")} variant="default" size="xs">
                {t("toNewest")}
              </LinkButton>
            )}
            {release.revision === scope.revision && !scope.archived && (
              <UndoButton release={release} urgent={state === "rejected"} />
            )}
          </ReleaseRow>
          {progress.live > 0 && state !== "superseded" && (
            <Flex gap="xl" direction={{ base: "column", md: "row" }}>
              <FleetGrid progress={progress} />
              <ShareChart progress={progress} />
            </Flex>
          )}
          {state === "aborted" && <Notice tone="plain">{t("abortedHint", { count: progress.offered })}</Notice>}
          {stragglers.length > 0 && state === "spreading" && (
            <Text size="sm">
              <strong>{t("waitingFor")}</strong> <InstanceLinks ids={stragglers} total={unanswered(progress)} />
            </Text>
          )}
        </Stack>
      </Paper>
      {rejections.length > 0 && (
        <Section title={t("rejections")} hint={t("rejectionsHint")} rows>
          {rejections.map(({ reason, count, instances }) => (
            <Stack key={reason} gap={6}>
              <div>
                <strong>{t("instanceCount", { count })}</strong> <InstanceLinks ids={instances} total={count} />
              </div>
              <Code block data-tone="bad" bg="var(--wash)" className="wrap">
                {reason}
              </Code>
            </Stack>
          ))}
          <div>
            <TextLink to={scopeUrl(scope.name, "diff", { to: release.revision })} size="sm">
              {t("seeDiff", { revision: release.revision })}
            </TextLink>
          </div>
        </Section>
      )}
      {release.rollout && <RolloutPanel rollout={release.rollout} />}
    </>
  );
}
