import { Button, Group } from "@mantine/core";
import { useInRouterContext } from "react-router";
import { NotDone, problemOf, Unreachable } from "@/api/client";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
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

/** Says what went wrong and what to do next. It shows nothing without an error. */
export function ProblemAlert({ error, retry, within }: Props) {
  const routed = useInRouterContext();
  if (!error) return null;
  if (error instanceof NotDone) return <Notice tone="bad" title={t("notDone")} />;
  const problem = problemOf(error);
  const code = problem?.code ?? (error instanceof Unreachable ? "unreachable" : "invalid");
  const nearScopes = problem?.suggestions?.filter((name) => routed && /^[\w.-]+\/[\w.-]+\/[\w.-]+$/.test(name)) ?? [];
  return (
    <Notice tone="bad" title={t(`problem-${code}`)}>
      {problem?.findings?.length ? (
        <Findings findings={problem.findings} within={within} />
      ) : (
        <span>{say(problem?.phrase, error.message)}</span>
      )}
      {nearScopes.map((name) => (
        <TextLink key={name} to={scopeUrl(name)} size="sm" underline="always">
          {name}
        </TextLink>
      ))}
      {retry && !["invalid", "forbidden", "not_found", "too_large"].includes(code) && (
        <Group>
          <Button variant="default" size="xs" onClick={() => retry()}>
            {t("retry")}
          </Button>
        </Group>
      )}
    </Notice>
  );
}
