import { Checkbox, Input } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { readBase64 } from "@/lib/bytes";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

const largestZip = 72 << 20;

/** The fields of an import. `request` is set once a zip is chosen, and `subject` changes whenever that does. */
export function useZipFields() {
  const id = useId();
  const [prune, setPrune] = useState(false);
  const read = useMutation({
    mutationFn: (file: File) =>
      file.size > largestZip ? Promise.reject(new Error(t("zipTooLarge"))) : readBase64(file),
  });
  return {
    request: read.data === undefined ? undefined : { archive: read.data, prune },
    subject: [read.submittedAt, prune],
    fields: (
      <>
        <Input.Wrapper id={id} label={t("zipFile")}>
          <div>
            <input
              id={id}
              type="file"
              style={{ maxWidth: "100%" }}
              accept=".zip,application/zip"
              onChange={({ target }) => (target.files?.[0] ? read.mutate(target.files[0]) : read.reset())}
            />
          </div>
        </Input.Wrapper>
        <Checkbox label={t("prune")} checked={prune} onChange={(event) => setPrune(event.target.checked)} />
        <ProblemAlert error={read.error} />
      </>
    ),
  };
}
