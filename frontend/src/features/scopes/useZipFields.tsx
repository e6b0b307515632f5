import { Button, Checkbox, FileButton, Group } from "@mantine/core";
import { useState } from "react";
import { useAction } from "@/api/useAction";
import { readBase64 } from "@/lib/bytes";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

const largestZip = 72 << 20;

/** The fields of an import. `request` is set once a zip is chosen, and `subject` changes whenever that does. */
export function useZipFields() {
  const [prune, setPrune] = useState(false);
  const read = useAction({
    mutationFn: (file: File) =>
      file.size > largestZip ? Promise.reject(new Error(t("zipTooLarge"))) : readBase64(file),
  });
  return {
    request: read.data === undefined ? undefined : { archive: read.data, prune },
    subject: [read.submittedAt, prune],
    fields: (
      <>
        <Group gap="sm">
          <FileButton
            accept=".zip,application/zip"
            inputProps={{ "aria-label": t("zipFile") }}
            onChange={(file) => (file ? read.mutate(file) : read.reset())}
          >
            {(props) => (
              <Button variant="default" {...props}>
                {t("chooseZip")}
              </Button>
            )}
          </FileButton>
          <span className="mono wrap">{read.variables?.name}</span>
        </Group>
        <Checkbox label={t("prune")} checked={prune} onChange={(event) => setPrune(event.target.checked)} />
        <ProblemAlert error={read.error} />
      </>
    ),
  };
}
