import { Button, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { IconArrowRight } from "@tabler/icons-react";
import { Fragment, useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { queryClient } from "@/api/queries";
import { atLeast } from "@/api/rights";
import type { Rollout, SteerRequest } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { say } from "@/lib/phrases";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Field } from "@/ui/Field";
import { LiveCount } from "@/ui/LiveCount";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { Tag, type Tone } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { describeRules } from "./describePlan";
import { FailureTag } from "./FailureTag";
import { isUnderWay, RolloutTag } from "./RolloutTag";
import { t } from "./strings";

function stageTone({ state, stage, expired }: Rollout, position: number): Tone {
  if (state === "promoted" || position < stage) return "good";
  if (position > stage || expired) return "plain";
  return state === "aborted" ? "bad" : "info";
}

type Ending = "promote" | "abort";

const send = ({ scope, revision }: Rollout, step: SteerRequest) =>
  call(
    api.POST("/api/v1/scopes/{app}/{version}/{env}/rollout", {
      params: { path: pathOf(scope) },
      body: { revision, ...step },
    }),
  );

export function RolloutPanel({ rollout }: { rollout: Rollout }) {
  const { scope, state, plan } = rollout;
  const [ending, setEnding] = useState<Ending>();
  const steer = useAction({
    async mutationFn(step: SteerRequest) {
      await send(rollout, step);
      // Until the page shows where the rollout stands now, the button would ask for the same step again.
      await queryClient.invalidateQueries({ queryKey: ["progress", scope] });
    },
  });
  const step: SteerRequest = state === "running" ? { action: "pause" } : { action: "resume", stage: rollout.stage };

  const { role, protected: guarded } = useScope();
  const buttons = isUnderWay(rollout) && atLeast(role, "publisher") && (
    <>
      <Button
        size="xs"
        variant={state === "running" ? "default" : "filled"}
        loading={steer.isPending}
        onClick={() => steer.mutate(step)}
      >
        {t(state === "waiting" ? "nextStage" : state === "paused" ? "resume" : "pause")}
      </Button>
      {(!guarded || atLeast(role, "owner")) && (
        <Button size="xs" variant="default" onClick={() => setEnding("promote")}>
          {t("promote")}
        </Button>
      )}
      <Button size="xs" color="red" onClick={() => setEnding("abort")}>
        {t("abort")}
      </Button>
    </>
  );

  return (
    <Section title={t("rollout")} hint={describeRules(plan)} actions={buttons}>
      <Group gap={6}>
        {[...plan.stages.entries()].map(([position, stage]) => (
          <Fragment key={position}>
            {position > 0 && <IconArrowRight size={14} />}
            <Tag tone={stageTone(rollout, position)}>{stage}</Tag>
          </Fragment>
        ))}
        <Group gap="sm" ml="auto">
          {rollout.bakeUntil && state === "running" && (
            <Text size="sm">
              {t("bakeEnds")} <Time at={rollout.bakeUntil} />
            </Text>
          )}
          <RolloutTag rollout={rollout} />
        </Group>
      </Group>
      {rollout.reason && state !== "aborted" && (
        <Text size="sm" c="dimmed" className="wrap">
          {say(rollout.reasonPhrase, rollout.reason)}
        </Text>
      )}
      {isUnderWay(rollout) &&
        rollout.failures.map(({ instance, kind, reason }) => (
          <div key={instance} className="wrap">
            <FailureTag kind={kind} /> <strong>{instance}</strong> {reason}
          </div>
        ))}
      <ProblemAlert error={steer.error} />
      {ending &&
        (isUnderWay(rollout) ? (
          <EndDialog rollout={rollout} ending={ending} onClose={() => setEnding(undefined)} />
        ) : (
          <EndedDialog rollout={rollout} onClose={() => setEnding(undefined)} />
        ))}
    </Section>
  );
}

/** Takes the place of the question if the rollout ends while that is open. */
function EndedDialog({ rollout, onClose }: { rollout: Rollout; onClose: () => void }) {
  return (
    <Modal opened onClose={onClose} title={t("endedTitle", { revision: rollout.revision })}>
      <Stack fz="sm">
        <Group gap="xs" className="wrap">
          <RolloutTag rollout={rollout} />
          {!rollout.expired && say(rollout.reasonPhrase, rollout.reason)}
        </Group>
        {t("endedHint")}
        <Group justify="flex-end">
          <Button variant="default" onClick={onClose}>
            {t("backToRollCall")}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function EndDialog({ rollout, ending, onClose }: { rollout: Rollout; ending: Ending; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const guarded = useScope().protected;
  return (
    <ActionDialog
      title={t(`${ending}Title`, { revision: rollout.revision })}
      verb={t(ending)}
      danger
      action={() => send(rollout, { action: ending, reason })}
      onClose={onClose}
    >
      <LiveCount scope={rollout.scope} />
      {ending === "abort" ? t("abortHint", { count: rollout.members }) : t("promoteHint")}
      <Field name="reason">
        <TextInput
          label={t("reason")}
          required={guarded && ending === "promote"}
          maxLength={2000}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </Field>
    </ActionDialog>
  );
}
