import { Accordion, Group, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { entriesQuery } from "@/api/queries";
import { isEditable } from "@/api/rights";
import type { Entry, Instance } from "@/api/schema";
import { includesText } from "@/lib/text";
import { scopeUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ForTag } from "@/ui/EntryName";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { usePaged } from "@/ui/Pager";
import { Tag } from "@/ui/Tag";
import { ListFilter } from "./ListFilter";
import { ReceivedEntry } from "./ReceivedEntry";
import { t } from "./strings";

const entriesOnAPage = 20;
const mostOpenAtFirst = 3;

interface View {
  instance: string;
  token: string;
  revision: number;
}

/** All that an instance gets in the release that it should run, and why. */
export function Received({ instance: { id, token, target } }: { instance: Instance }) {
  const scope = useScope();
  const view = { instance: id, token, revision: target };
  const list = useQuery(entriesQuery(scope.name, view));
  return (
    <Stack gap="xs">
      <Group justify="space-between" gap="xs">
        <Title order={3} fz="sm">
          {t("received", { revision: target })}
        </Title>
        {isEditable(scope) && (
          <LinkButton
            to={scopeUrl(scope.name, "override-instance", { instance: id, token })}
            variant="default"
            size="xs"
          >
            {t("overrideInstance")}
          </LinkButton>
        )}
      </Group>
      <Loaded query={list}>{({ entries }) => <Entries entries={entries} view={view} />}</Loaded>
    </Stack>
  );
}

function Entries({ entries, view }: { entries: Entry[]; view: View }) {
  const overridden = entries.filter((entry) => entry.for);
  const [open, setOpen] = useState(overridden.slice(0, mostOpenAtFirst).map(spellRef));
  const [filter, setFilter] = useState("");
  const ordered = [...overridden, ...entries.filter((entry) => !entry.for)];
  const [shown, pager] = usePaged(
    ordered.filter(({ name }) => includesText(name, filter)),
    entriesOnAPage,
  );
  return (
    <>
      {entries.length > entriesOnAPage && <ListFilter label={t("filterEntries")} value={filter} onChange={setFilter} />}
      <Accordion multiple value={open} onChange={setOpen} variant="contained" transitionDuration={0}>
        {shown.map((entry) => (
          <Accordion.Item key={spellRef(entry)} value={spellRef(entry)}>
            <Accordion.Control>
              <EntryLine entry={entry} />
            </Accordion.Control>
            <Accordion.Panel>
              {open.includes(spellRef(entry)) && (
                <ReceivedEntry query={{ kind: entry.kind, name: entry.name, ...view }} />
              )}
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
      {pager}
    </>
  );
}

function EntryLine({ entry }: { entry: Entry }) {
  const { kind, name, secret, value, own, inherited = [] } = entry;
  const origins = [...inherited, ...(own ? [t("thisScope")] : [])];
  return (
    <Group component="span" fz="sm" style={{ gap: "2px 10px" }}>
      <strong className="mono wrap">{name}</strong>
      {kind === "item" && <Tag>{t("kind-item")}</Tag>}
      {secret && <Tag tone="warn">{t("secret")}</Tag>}
      <ForTag selectors={entry.for} />
      <Text span size="xs" c="dimmed" className="wrap">
        {[value?.slice(0, 40), origins.length > 0 && t("from", { scopes: origins.join(", ") })]
          .filter(Boolean)
          .join(" · ")}
      </Text>
    </Group>
  );
}
