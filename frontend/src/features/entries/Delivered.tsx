import { Button } from "@mantine/core";
import { downloads } from "@/api/downloads";
import type { EntryDetail } from "@/api/schema";
import { CodeEditor } from "@/editor";
import { download } from "@/lib/bytes";
import { formatSize } from "@/lib/format";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

/** An entry to read, not to edit. */
export function Delivered({ entry }: { entry: EntryDetail }) {
  const { name, text, format, content, charset = "" } = entry;
  const scope = useScope();

  function save() {
    download(name, content ?? "");
    downloads.keep(scope.name, name, entry.revision);
  }

  if (text === undefined) {
    const binary = format === "binary";
    return (
      <Empty
        title={binary ? t("binary") : t("undecodable", { charset: charset.toUpperCase() })}
        hint={t(binary ? "binaryHint" : "undecodableHint")}
      >
        <Button variant="default" onClick={save}>
          {t("download")} {entry.size > 0 && `(${formatSize(entry.size)})`}
        </Button>
      </Empty>
    );
  }
  return (
    <>
      {entry.masked && <Notice tone="plain">{t("holdsSecret")}</Notice>}
      <CodeEditor key={text} label={name} text={text} format={format} short={entry.kind === "item"} />
    </>
  );
}
