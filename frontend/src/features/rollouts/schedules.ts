import type { Schedule } from "@/api/schema";
import { nameOfActor } from "@/lib/actors";
import { scopeUrl } from "@/lib/urls";
import { t } from "./strings";

export const scheduleUrl = (scope: string, id: number) => scopeUrl(scope, `schedules/${id}`);

/** A publish that waits for a rollout is on its way. A late revert leaves a temporary change in force. */
export const isStuck = ({ state, kind, error }: Schedule) =>
  state === "failed" || (state === "waiting" && kind === "revert" && Boolean(error));

export function toneOf(schedule: Schedule) {
  if (schedule.state === "waiting") return isStuck(schedule) ? "warn" : "info";
  return ({ failed: "bad", done: "good", cancelled: "plain" } as const)[schedule.state];
}

export function labelOf({ state, kind, error, cancelledBy }: Schedule) {
  if (state === "done") return t("scheduleDone");
  if (state === "cancelled") return cancelledBy ? t("cancelledBy", { user: nameOfActor(cancelledBy) }) : t("cancelled");
  if (state === "failed") return t(`failed-${kind}`);
  if (error) return t(kind === "revert" ? "overdue" : "waitsForRollout");
  return t(`schedule-${kind}`);
}
