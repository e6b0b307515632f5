import { Code, Stack } from "@mantine/core";
import type { Failure, Progress } from "@/api/schema";
import { FailureTag } from "@/features/rollouts/FailureTag";
import { isUnderWay } from "@/features/rollouts/RolloutTag";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Section";
import { InstanceLinks } from "./InstanceLinks";
import { t } from "./strings";

/** The server names at most so many failures. */
const mostFailures = 20;

const Reason = ({ text }: { text: string }) => (
  <Code block data-tone="bad" bg="var(--wash)" className="wrap">
    {text}
  </Code>
);

const DiffLink = ({ progress: { release } }: { progress: Progress }) => (
  <div>
    <TextLink to={scopeUrl(release.scope, "diff", { to: release.revision })} size="sm">
      {t("seeDiff", { revision: release.revision })}
    </TextLink>
  </div>
);

export function Rejections({ progress }: { progress: Progress }) {
  if (progress.rejections.length === 0) return null;
  return (
    <Section title={t("rejections")} hint={t("rejectionsHint")} rows>
      {progress.rejections.map(({ reason, count, instances }) => (
        <Stack key={reason} gap={6}>
          <div>
            <strong>{t("instanceCount", { count })}</strong> <InstanceLinks ids={instances} total={count} />
          </div>
          <Reason text={reason} />
        </Stack>
      ))}
      <DiffLink progress={progress} />
    </Section>
  );
}

function groupAlike(failures: Failure[]) {
  const groups = new Map<string, Omit<Failure, "instance"> & { instances: string[] }>();
  for (const { instance, kind, ...failure } of failures) {
    const reason = say(failure.reasonPhrase, failure.reason);
    const key = `${kind} ${reason}`;
    groups.set(key, { kind, reason, instances: [...(groups.get(key)?.instances ?? []), instance] });
  }
  return [...groups];
}

/** The instances that turned a release back or failed its probation, but for those that `Rejections` lists. */
export function Failures({ progress }: { progress: Progress }) {
  const { rollout, probation } = progress.release;
  const inRollout = rollout && !isUnderWay(rollout) ? rollout.failures : [];
  const all = probation?.failures.length ? probation.failures : inRollout;
  const failures = all.filter(({ kind }) => kind !== "rejected" || progress.rejections.length === 0);
  if (failures.length === 0) return null;
  const hint = all.length >= mostFailures ? t("firstFailures", { most: mostFailures }) : undefined;
  return (
    <Section title={t("whoFailed")} hint={hint} rows>
      {groupAlike(failures).map(([key, { kind, reason, instances }]) => (
        <Stack key={key} gap={6}>
          <div>
            <FailureTag kind={kind} /> <InstanceLinks ids={instances} total={instances.length} />
          </div>
          {reason && <Reason text={reason} />}
        </Stack>
      ))}
      <DiffLink progress={progress} />
    </Section>
  );
}
