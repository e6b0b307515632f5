import { Autocomplete, Checkbox, Group, NativeSelect } from "@mantine/core";
import type { Change } from "@/api/schema";
import { useCanStoreSecrets } from "@/api/session";
import { Field } from "@/ui/Field";
import { t } from "./strings";

export const formats = [
  "properties",
  "yaml",
  "json",
  "jsonc",
  "toml",
  "env",
  "ini",
  "mysql-ini",
  "php-ini",
  "python-ini",
  "raw-ini",
  "xml",
  "text",
  "binary",
];
const commonCharsets = [
  "utf-8",
  "iso-8859-1",
  "windows-1252",
  "gbk",
  "gb18030",
  "big5",
  "shift_jis",
  "euc-kr",
  "utf-16le",
];

export type Declared = Pick<Change, "format" | "charset" | "secret">;

interface Props {
  value: Declared;
  onChange: (value: Declared) => void;
}

export function FileFields({ value, onChange }: Props) {
  return (
    <Group grow align="flex-start">
      <NativeSelect
        label={t("format")}
        data={[{ value: "", label: t("byExtension") }, ...formats]}
        value={value.format ?? ""}
        onChange={(event) => onChange({ ...value, format: event.target.value })}
      />
      <Field name="charset">
        <Autocomplete
          label={t("charset")}
          placeholder="utf-8"
          data={commonCharsets}
          value={value.charset ?? ""}
          onChange={(charset) => onChange({ ...value, charset })}
        />
      </Field>
    </Group>
  );
}

export function SecretField({ value, onChange }: Props) {
  const possible = useCanStoreSecrets();
  return (
    <Checkbox
      label={t("secretLabel")}
      description={t(possible ? "secretHint" : "noMasterKey")}
      disabled={!possible}
      checked={value.secret ?? false}
      // Left out when off, so that an entry that is secret already stays so.
      onChange={(event) => onChange({ ...value, secret: event.target.checked || undefined })}
    />
  );
}
