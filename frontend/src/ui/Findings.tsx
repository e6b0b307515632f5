import { Stack } from "@mantine/core";
import type { Finding } from "@/api/schema";
import { say } from "@/lib/phrases";
import { entryUrl, keyUrl } from "@/lib/urls";
import { spellName } from "./EntryName";
import { TextLink } from "./links";
import { t } from "./strings";

const shown = 20;

function placeOf({ scope, name = "", line, column, key = "", message }: Finding) {
  const at = [line, line && column].filter(Boolean).join(":");
  const position = name ? spellName(name, at && `:${at}`) : at;
  return [scope, position, !message.includes(JSON.stringify(key)) && key].filter(Boolean).join(" · ");
}

/** A key that the scope inherits has no line in its own text. The page finds an item by its name. */
function urlOf(scope: string, { name = "", line, key }: Finding) {
  const file = { kind: "file", name } as const;
  return line ? entryUrl(scope, file, { line }) : keyUrl(scope, { ...file, key });
}

/** Errors and warnings about content. One in a file of a known scope links to its line. */
export function Findings({ findings, within }: { findings: Finding[]; within?: string }) {
  const distinct = new Map(findings.map((finding) => [`${placeOf(finding)} ${finding.message}`, finding]));
  return (
    <Stack gap={4}>
      {[...distinct].slice(0, shown).map(([id, finding]) => (
        <div key={id} style={{ whiteSpace: "pre-line" }}>
          {(finding.scope ?? within) && finding.name ? (
            <TextLink to={urlOf(finding.scope ?? within ?? "", finding)} className="mono" underline="always">
              {placeOf(finding)}
            </TextLink>
          ) : (
            <strong className="mono">{placeOf(finding)}</strong>
          )}{" "}
          {say(finding.phrase, finding.message)}
        </div>
      ))}
      {distinct.size > shown && t("andMore", { count: distinct.size - shown })}
    </Stack>
  );
}
