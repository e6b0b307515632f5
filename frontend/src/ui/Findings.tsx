import { Anchor, Stack } from "@mantine/core";
import { Link } from "react-router";
import type { Finding } from "@/api/schema";
import { entryUrl } from "@/lib/urls";
import { t } from "./strings";

const shown = 20;

function placeOf({ scope, name, line, column, key }: Finding) {
  return [scope, [name, line, line && column].filter(Boolean).join(":"), key].filter(Boolean).join(" · ");
}

/** Errors and warnings about content. One that names its scope and file links to its line. */
export function Findings({ findings }: { findings: Finding[] }) {
  const distinct = new Map(findings.map((finding) => [`${placeOf(finding)} ${finding.message}`, finding]));
  return (
    <Stack gap={4}>
      {[...distinct].slice(0, shown).map(([id, finding]) => (
        <div key={id}>
          {finding.scope && finding.name ? (
            <Anchor
              component={Link}
              to={entryUrl(finding.scope, { kind: "file", name: finding.name }, { line: finding.line })}
              className="mono"
              underline="always"
            >
              {placeOf(finding)}
            </Anchor>
          ) : (
            <strong className="mono">{placeOf(finding)}</strong>
          )}{" "}
          {finding.message}
        </div>
      ))}
      {distinct.size > shown && t("andMore", { count: distinct.size - shown })}
    </Stack>
  );
}
