import { Button } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, pathOf } from "@/api/client";
import { poll } from "@/api/queries";
import type { Schedule } from "@/api/schema";
import { useScope } from "@/lib/useScope";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { ScheduleRow } from "./ScheduleRow";
import { t } from "./strings";

const row = (schedule: Schedule) => <ScheduleRow key={schedule.id} schedule={schedule} />;

/** The scope's schedules that wait or have failed, if it has any, and if asked the publishes last cancelled. */
export function ScopeSchedules({ withCancelled }: { withCancelled?: boolean }) {
  const scope = useScope();
  const params = { path: pathOf(scope.name) };
  const list = useQuery({
    queryKey: ["schedules", scope.name],
    queryFn: () => call(api.GET("/api/v1/scopes/{app}/{version}/{env}/schedules", { params })),
    refetchInterval: poll.background,
  });
  if (!list.data) return <ProblemAlert error={list.error} retry={list.refetch} />;
  const open = list.data.schedules.filter(({ state }) => state === "waiting" || state === "failed");
  const cancelled = list.data.schedules.filter(({ state, kind }) => state === "cancelled" && kind === "publish");
  return (
    <>
      {open.length > 0 && (
        <Section title={t("scheduled")} rows>
          {open.map(row)}
        </Section>
      )}
      {withCancelled && cancelled.length > 0 && <Cancelled schedules={cancelled} />}
    </>
  );
}

function Cancelled({ schedules }: { schedules: Schedule[] }) {
  const [shown, setShown] = useState(false);
  const toggle = (
    <Button variant="default" size="xs" aria-expanded={shown} onClick={() => setShown(!shown)}>
      {shown ? t("hideCancelled") : t("showCancelled", { total: schedules.length })}
    </Button>
  );
  return (
    <Section title={t("cancelledSchedules")} actions={toggle} rows>
      {shown && schedules.map(row)}
    </Section>
  );
}
