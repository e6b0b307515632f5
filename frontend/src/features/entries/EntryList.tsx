import { Button, Group, Menu, NavLink, Paper, Stack, Text, TextInput } from "@mantine/core";
import { IconFile, IconLock, IconPlus, IconTag } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Entry, OverrideEntry } from "@/api/schema";
import { overridesOf, useOverrides } from "@/features/overrides/settings";
import { includesText } from "@/lib/text";
import { entryUrl, spellRef } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ChangeTag } from "@/ui/ChangeTag";
import { usePaged } from "@/ui/Pager";
import { DraftTag } from "./DraftTag";
import { t } from "./strings";

interface Props {
  entries: Entry[];
  chosen: Entry | undefined;
  add: { label: string; run: () => void }[];
}

function describe(entry: Entry, overrides: OverrideEntry[]) {
  const parts = [entry.kind === "item" && t("item"), entry.secret && t("secret"), entry.exposed && t("exposed")];
  if (!entry.own && entry.inherited) parts.push(t("inherited"));
  if (entry.own && entry.overrides) parts.push(t("overrides", { scope: entry.overrides.scope }));
  if (overrides.length > 0) parts.push(t("overrideCount", { count: overrides.length }));
  return [...parts, entry.value?.slice(0, 40)].filter(Boolean).join(" · ");
}

export function EntryList({ entries, chosen, add }: Props) {
  const scope = useScope();
  const list = useOverrides().data;
  const [filter, setFilter] = useState("");
  const [shown, pager] = usePaged(entries.filter((entry) => includesText(entry.name, filter)));
  return (
    <Paper p="xs">
      <Stack gap="xs">
        <Group gap="xs" wrap="nowrap">
          <TextInput
            type="search"
            flex={1}
            aria-label={t("filterEntries")}
            placeholder={t("filterEntries")}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
          <Menu position="bottom-end">
            <Menu.Target>
              <Button variant="default" px="xs" leftSection={<IconPlus size={16} />} disabled={add.length === 0}>
                {t("add")}
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              {add.map(({ label, run }) => (
                <Menu.Item key={label} onClick={run}>
                  {label}
                </Menu.Item>
              ))}
            </Menu.Dropdown>
          </Menu>
        </Group>
        <nav aria-label={t("title")} className="entry-links">
          {shown.map((entry) => {
            const overrides = overridesOf(list, entry);
            const Icon = entry.secret ? IconLock : entry.kind === "file" ? IconFile : IconTag;
            return (
              <NavLink
                key={spellRef(entry)}
                component={Link}
                to={entryUrl(scope.name, entry)}
                aria-current={entry === chosen ? "page" : undefined}
                label={<span className="wrap">{entry.name}</span>}
                description={describe(entry, overrides)}
                leftSection={<Icon size={16} stroke={1.7} />}
                rightSection={
                  entry.draft ? (
                    <DraftTag entry={entry} />
                  ) : (
                    overrides.some(({ draft }) => draft) && <ChangeTag change="changed" />
                  )
                }
                py={6}
              />
            );
          })}
          {shown.length === 0 && (
            <Text size="sm" c="dimmed" p="xs">
              {t("noMatch")}
            </Text>
          )}
        </nav>
        {pager}
      </Stack>
    </Paper>
  );
}
