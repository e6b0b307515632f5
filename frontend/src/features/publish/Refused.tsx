import { Group } from "@mantine/core";
import { problemOf } from "@/api/client";
import { scopeUrl } from "@/lib/urls";
import { DiffList } from "@/ui/DiffList";
import { LinkButton } from "@/ui/links";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

interface Props {
  error: Error;
  retry?: () => void;
  /** The scope that was published to, if there is just one. */
  scope?: string;
}

/** Why the server refuses a publish, with what stands in its way. */
export function Refused({ error, retry, scope }: Props) {
  const problem = problemOf(error);
  return (
    <>
      <ProblemAlert error={error} retry={retry} within={scope} />
      {problem?.conflicts && <DiffList entries={problem.conflicts} />}
      {scope && problem?.code === "in_rollout" && (
        <Group>
          <LinkButton to={scopeUrl(scope, "rollcall")}>{t("toRollCall")}</LinkButton>
        </Group>
      )}
    </>
  );
}
