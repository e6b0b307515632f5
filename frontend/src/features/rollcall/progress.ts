import { queryOptions } from "@tanstack/react-query";
import { api, call, pathOf } from "@/api/client";
import { poll } from "@/api/queries";
import type { Progress } from "@/api/schema";
import { spellRevisions } from "@/features/history/ReleaseRow";
import type { Tone } from "@/ui/Tag";
import { t } from "./strings";

/** Beyond this many instances each answer costs the server enough to ask for it less often. */
const largeFleet = 1000;

/** How far a revision, or without one the newest, has spread. */
export const progressQuery = (scope: string, revision?: number) =>
  queryOptions({
    queryKey: ["progress", scope, revision],
    queryFn: () =>
      call(
        api.GET("/api/v1/scopes/{app}/{version}/{env}/progress", {
          params: { path: pathOf(scope), query: { revision } },
        }),
      ),
    refetchInterval: ({ state: { data } }) =>
      data?.state === "spreading" && data.live <= largeFleet ? poll.spreading : poll.live,
  });

const tones: Record<Progress["state"], Tone> = {
  spreading: "info",
  applied: "good",
  rejected: "bad",
  cut_off: "bad",
  unheard: "plain",
  aborted: "bad",
  undone: "bad",
  superseded: "plain",
};

/** That every instance has applied a release is no good news while its alarm stands, or where it is an undo. */
export function toneOf({ state, release, stalePhrase, outdated }: Progress): Tone {
  if (release.probation?.open) return "bad";
  if (stalePhrase && tones[state] === "good") return "plain";
  if (release.rollout?.expired) return "plain";
  if (release.undoes && state === "applied") return "warn";
  return outdated && state === "applied" ? "info" : tones[state];
}

export const undoneTitle = (revisions: number[]) =>
  t("wasUndone", { count: revisions.length, revisions: spellRevisions(revisions) });

export const isTakenBack = ({ state }: Progress) => state === "aborted" || state === "undone";

/** Adds the clients that only ever say that they have fetched a release. */
export const withFetched = (text: string, fetched: number) => (fetched > 0 ? t("andFetched", { text, fetched }) : text);

/** Adds the clients that do not watch, and have yet to fetch the stable release. */
export const withOutdated = (text: string, outdated = 0) =>
  outdated > 0 ? t("andOutdated", { text, outdated }) : text;

export const withCutOff = (text: string, cutOff: number) => (cutOff > 0 ? t("andCutOff", { text, cutOff }) : text);

/** Reads "40 of 40 applied in 0.2 s". */
export function headline(progress: Progress) {
  const { state, live, fetched, cutOff, outdated } = progress;
  if (isTakenBack(progress) || state === "superseded") return standing(progress);
  if (live === 0 && cutOff > 0) return t("headline-cut_off", { cutOff });
  return withOutdated(withCutOff(withFetched(standing(progress), fetched), cutOff), outdated);
}

function standing({ state, applied, live, rejected, elapsedMillis, release }: Progress) {
  if (state === "spreading" && live === 0) return t("headline-unheard");
  // Instances that started after the publish took no time that could be measured from it.
  if (state === "applied" && elapsedMillis > 0) {
    return t("appliedIn", { applied, live, seconds: Math.max(0.1, elapsedMillis / 1000).toFixed(1) });
  }
  if (state === "applied" || state === "spreading" || state === "cut_off") return t("appliedSoFar", { applied, live });
  if (release.rollout?.expired) return t("headline-expired", { revision: release.revision });
  return t(`headline-${state}`, { applied, live, rejected, revision: release.revision });
}
