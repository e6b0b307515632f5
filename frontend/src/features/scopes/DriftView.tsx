import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import type { DriftRequest, ScopeDrift } from "@/api/schema";
import { DiffList } from "@/ui/DiffList";
import { nameInRef } from "@/ui/EntryName";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { t } from "./strings";

/** How the scopes differ from a zip's folders. Any viewer may ask. */
export function DriftView({ request, subject }: { request: DriftRequest; subject: unknown }) {
  const drift = useQuery({
    queryKey: ["drift", subject],
    queryFn: () => call(api.POST("/api/v1/drift", { body: request })),
    staleTime: "static",
    gcTime: 0,
  });
  const [shown, pager] = usePaged(drift.data?.scopes.filter(({ drifted, secrets }) => drifted || secrets) ?? []);
  return (
    <Loaded query={drift}>
      {({ drifted }) => (
        <>
          {!drifted && <Notice tone="info">{t("nothingToImport")}</Notice>}
          {shown.map((scope) => (
            <DriftedScope key={scope.scope} drift={scope} />
          ))}
          {pager}
        </>
      )}
    </Loaded>
  );
}

function DriftedScope({ drift }: { drift: ScopeDrift }) {
  const notes = [
    drift.missing && t("driftMissing"),
    drift.behind && t("driftBehind", { scopes: drift.behind.join(", ") }),
    drift.extends && t("driftExtends", { scopes: drift.extends.join(", ") }),
    drift.secrets && t("driftSecrets", { names: drift.secrets.map(nameInRef).join(", ") }),
  ].filter(Boolean);
  return (
    <Section title={drift.scope}>
      {notes.length > 0 && <Text size="sm">{notes.join(" ")}</Text>}
      <DiffList entries={drift.diff} />
    </Section>
  );
}
