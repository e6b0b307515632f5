import { Group, Text } from "@mantine/core";
import { useQueries } from "@tanstack/react-query";
import { problemOf } from "@/api/client";
import { ProbationTag } from "@/features/rollouts/ProbationTag";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { ScopeName } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { headline, progressQuery, toneOf, undoneTitle, withCutOff, withFetched, withOutdated } from "./progress";
import { t } from "./strings";

/** How far the newest release of each of several scopes has spread. */
export function ScopesProgress({ title, scopes }: { title: string; scopes: string[] }) {
  const answers = useQueries({ queries: scopes.map((scope) => progressQuery(scope)) });
  const sum = (field: "applied" | "fetched" | "live" | "cutOff" | "outdated") =>
    answers.reduce((total, { data }) => total + (data?.[field] ?? 0), 0);
  const [applied, fetched, live] = [sum("applied"), sum("fetched"), sum("live")];
  const states = new Set(answers.map(({ data }) => data?.state));
  const failed = answers.some(({ data }) => data && (toneOf(data) === "bad" || data.release.undoes));
  const known = !states.has(undefined) && !answers.some(({ data }) => data?.stalePhrase);
  const everyone = live > 0 && applied + fetched === live && sum("outdated") === 0;
  const tone = failed ? "bad" : everyone && known ? "good" : "info";
  const reached = withFetched(t("appliedAcross", { applied, live, count: scopes.length }), fetched);
  const total = answers.every((answer) => !answer.isPending) && (
    <Text role="status" fw={700} data-tone={tone} className="ink">
      {withOutdated(withCutOff(reached, sum("cutOff")), sum("outdated"))}
    </Text>
  );
  return (
    <Section title={title} actions={total} rows>
      {scopes.map((scope, position) => {
        const { data, error } = answers[position] ?? {};
        return (
          <Group key={scope} gap="xs">
            <ScopeName scope={scope} to={scopeUrl(scope, "rollcall")} />
            <Text size="xs" c="dimmed" flex={1}>
              {data
                ? [`r${data.release.revision}`, data.release.cause].filter(Boolean).join(" ← ")
                : say(problemOf(error)?.phrase, error?.message)}
            </Text>
            {data?.release.undoes && <Tag tone="bad">{undoneTitle(data.release.undoes)}</Tag>}
            {data?.release.probation?.open && <ProbationTag probation={data.release.probation} />}
            {data && <Tag tone={toneOf(data)}>{headline(data)}</Tag>}
          </Group>
        );
      })}
    </Section>
  );
}
