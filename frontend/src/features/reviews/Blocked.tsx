import { Refusal } from "@/api/client";
import type { Problem } from "@/api/schema";
import { DiffList } from "@/ui/DiffList";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { t } from "./strings";

/** What keeps a change request or a schedule from going out, with the releases that it conflicts with. */
export function Blocked({ title, hint, problem }: { title: string; hint?: string; problem: Problem }) {
  return (
    <Section title={title} hint={hint}>
      <ProblemAlert error={new Refusal(problem)} />
      {problem.conflicts && (
        <>
          <strong>{t("publishedMeanwhile")}</strong>
          <DiffList entries={problem.conflicts} />
        </>
      )}
    </Section>
  );
}
