import { useQuery } from "@tanstack/react-query";
import { api, call, pathOf } from "@/api/client";
import { poll } from "@/api/queries";
import { useScope } from "@/lib/useScope";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { ScheduleRow } from "./ScheduleRow";
import { t } from "./strings";

/** The scope's schedules that wait or have failed, if it has any. */
export function ScopeSchedules() {
  const scope = useScope();
  const params = { path: pathOf(scope.name) };
  const list = useQuery({
    queryKey: ["schedules", scope.name],
    queryFn: () => call(api.GET("/api/v1/scopes/{app}/{version}/{env}/schedules", { params })),
    refetchInterval: poll.background,
  });
  if (!list.data) return <ProblemAlert error={list.error} retry={list.refetch} />;
  const open = list.data.schedules.filter(({ state }) => state === "waiting" || state === "failed");
  return (
    open.length > 0 && (
      <Section title={t("scheduled")} rows>
        {open.map((schedule) => (
          <ScheduleRow key={schedule.id} schedule={schedule} />
        ))}
      </Section>
    )
  );
}
