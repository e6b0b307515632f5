import { Radio, Stack } from "@mantine/core";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { t } from "./strings";
import type { Upload } from "./useUploadStarts";

interface Props {
  uploads: Upload[];
  onChange: (name: string, keepsName: boolean) => void;
}

/** Asks, for each file that has been renamed since the user's copy was taken, which name the copy is to have. */
export function RenamedSince({ uploads, onChange }: Props) {
  const renamed = uploads.flatMap(({ name, renamedTo: to, target }) => (to ? { name, to, target } : []));
  const [shown, pager] = usePaged(renamed, 10);
  return (
    <>
      {shown.map(({ name, to, target }) => (
        <Notice key={name} tone="warn" title={t("renamedSince", { name, to })}>
          <Radio.Group
            aria-label={t("renamedSince", { name, to })}
            value={target}
            onChange={(chosen) => onChange(name, chosen === name)}
          >
            <Stack gap={6}>
              <Radio value={to} label={t("followRename", { to })} />
              <Radio value={name} label={t("keepOldName", { name, to })} />
            </Stack>
          </Radio.Group>
        </Notice>
      ))}
      {pager}
    </>
  );
}
