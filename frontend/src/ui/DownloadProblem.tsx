import { problemOf } from "@/api/client";
import { BrokenTransfer } from "@/api/download";
import { Notice } from "./Notice";
import { ProblemAlert } from "./ProblemAlert";
import { t } from "./strings";

/** Says why no file was saved. It shows nothing without an error. */
export function DownloadProblem({ error }: { error: Error | null }) {
  const broken = error instanceof BrokenTransfer;
  if (!broken && problemOf(error)?.code !== "unauthorized") return <ProblemAlert error={error} />;
  return (
    <Notice tone="bad" title={t("notDownloaded")}>
      {t(broken ? "transferBroke" : "loginHadEnded")}
    </Notice>
  );
}
