import { Button, Group } from "@mantine/core";
import { useInRouterContext } from "react-router";
import { NotDone, problemOf, Unreachable } from "@/api/client";
import type { FieldProblem, Problem } from "@/api/schema";
import { headingOf, partOf, say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { lastName, useUnplaced } from "./Field";
import { Findings } from "./Findings";
import { TextLink } from "./links";
import { Notice } from "./Notice";
import { t } from "./strings";

interface Props {
  error: Error | null;
  retry?: () => void;
  /** The scope whose files the findings link to. */
  within?: string;
}

function archivedScopeIn(problem: Problem | undefined) {
  const args = partOf(problem?.phrase, "scope-archived", "scope-exists-archived", "scope-collides-archived")?.args;
  const parent = partOf(problem?.phrase, "parent-archived")?.args?.parent;
  return (parent ?? args?.other ?? args?.scope)?.text;
}

/** The fields that a user fills in somewhere that is no form, or that a link can hold. */
const namedFields = ["q", "message", "text", "keys", "revision", "stages", "at", "revertAfterSeconds"] as const;

function labelOf(fault: FieldProblem) {
  const named = namedFields.find((name) => name === lastName(fault));
  return named ? t(`field-${named}`) : fault.field;
}

function Causes({ problem, fields, within }: { problem: Problem; fields: FieldProblem[]; within?: string }) {
  if (problem.findings?.length) return <Findings findings={problem.findings} within={within} />;
  if (problem.phrase || fields.length === 0) return <span>{say(problem.phrase, problem.detail)}</span>;
  return fields.map((fault) => (
    <span key={`${fault.field} ${fault.phrase.text}`}>
      {t("aboutField", { field: labelOf(fault), text: say(fault.phrase) })}
    </span>
  ));
}

/**
 * Says what went wrong and what to do next. It shows nothing without an error, and in a form it leaves to each
 * `Field` what concerns that. A kind's heading must be true of every refusal of the kind: advice goes in the message.
 */
export function ProblemAlert({ error, retry, within }: Props) {
  const routed = useInRouterContext();
  const problem = problemOf(error);
  const unplaced = useUnplaced(problem?.fields);
  if (!error || (problem?.fields && unplaced.length === 0)) return null;
  if (error instanceof NotDone) return <Notice tone="bad" title={t("notDone")} />;
  const code = problem?.code ?? (error instanceof Unreachable ? "unreachable" : "failed");
  const heading = headingOf(problem?.phrase);
  const archived = routed ? archivedScopeIn(problem) : undefined;
  const nearScopes = problem?.suggestions?.filter((name) => routed && /^[\w.-]+\/[\w.-]+\/[\w.-]+$/.test(name)) ?? [];
  return (
    <Notice tone="bad" title={heading ? t(`heading-${heading}`) : t(`problem-${code}`)}>
      {problem ? <Causes problem={problem} fields={unplaced} within={within} /> : <span>{error.message}</span>}
      {archived && (
        <TextLink to={scopeUrl(archived, "settings")} size="sm" underline="always">
          {t("toArchived", { scope: archived })}
        </TextLink>
      )}
      {nearScopes.map((name) => (
        <TextLink key={name} to={scopeUrl(name)} size="sm" underline="always">
          {name}
        </TextLink>
      ))}
      {retry && !["failed", "invalid", "forbidden", "not_found", "too_large"].includes(code) && (
        <Group>
          <Button variant="default" size="xs" onClick={() => retry()}>
            {t("retry")}
          </Button>
        </Group>
      )}
    </Notice>
  );
}
