import { Anchor, Button, Checkbox, Group, Paper, Text } from "@mantine/core";
import { IconShieldCheck } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { scopesQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Scope } from "@/api/schema";
import { includesText } from "@/lib/format";
import { scopeUrl, useUrlState, withQuery } from "@/lib/urls";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { EnvTag, envTone } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { UrlFilter } from "@/ui/UrlFilter";
import { t } from "./strings";

/** Envs are listed in the order in which a change passes them. */
const nearness = ({ env }: Scope) => ["info", "warn", "bad"].indexOf(envTone(env));

function byAppAndVersion(scopes: Scope[]) {
  const groups = new Map<string, { app: string; version: string; envs: Scope[] }>();
  for (const scope of scopes) {
    const { app, version } = scope;
    const envs = groups.get(`${app}/${version}`)?.envs ?? [];
    groups.set(`${app}/${version}`, { app, version, envs: [...envs, scope] });
  }
  for (const { envs } of groups.values()) envs.sort((a, b) => nearness(a) - nearness(b));
  return [...groups.values()];
}

export default function ScopesPage() {
  const [params, update] = useUrlState();
  const withArchived = params.has("archived");
  const mayCreate = useMay()("editor");
  const list = useQuery(scopesQuery);
  const matching = list.data?.filter(
    ({ name, archived }) => (withArchived || !archived) && includesText(name, params.get("q") ?? ""),
  );
  const [groups, pager] = useUrlPaged(byAppAndVersion(matching ?? []));
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")}>
        {mayCreate && (
          <>
            <Button component={Link} to="/import" variant="default">
              {t("importZip")}
            </Button>
            <Button component={Link} to="/scopes/new">
              {t("create")}
            </Button>
          </>
        )}
      </PageHeader>
      <Group>
        <UrlFilter label={t("filter")} flex="1 1 200px" />
        <Checkbox
          label={t("showArchived")}
          checked={withArchived}
          onChange={() => update({ archived: withArchived ? undefined : 1 })}
        />
      </Group>
      <Loaded query={list}>
        {(all) => (
          <Paper className="rows">
            {groups.map(({ app, version, envs }) => (
              <Group key={`${app}/${version}`} gap="sm">
                <Text w={220} className="wrap">
                  <strong>{app}</strong>
                  <Text span c="dimmed" size="sm">
                    {` / ${version}`}
                  </Text>
                </Text>
                <Group gap="xs" flex="1 1 260px">
                  {envs.map((scope) => (
                    <EnvButton key={scope.name} scope={scope} />
                  ))}
                </Group>
                <Anchor component={Link} to={`/apps/${app}/${version}`} size="sm">
                  {t("sideBySide")}
                </Anchor>
                {mayCreate && (
                  <Anchor component={Link} to={withQuery("/scopes/new", { app, version })} size="sm">
                    {t("addEnv")}
                  </Anchor>
                )}
              </Group>
            ))}
            {groups.length === 0 && (
              <Empty title={t(all.length ? "noMatch" : "none")} hint={t(mayCreate ? "noneHint" : "noneReadable")} />
            )}
          </Paper>
        )}
      </Loaded>
      {pager}
    </>
  );
}

function EnvButton({ scope }: { scope: Scope }) {
  return (
    <Button component={Link} to={scopeUrl(scope.name)} aria-label={scope.name} variant="default" px={6} fw={400}>
      <Group component="span" gap={6} wrap="nowrap" pr={4}>
        <EnvTag scope={scope.name} />
        {scope.revision > 0 && `r${scope.revision}`}
        {scope.candidate && <Tag tone="info">→ r{scope.candidate}</Tag>}
        {scope.protected && <IconShieldCheck size={15} title={t("protected")} />}
        {scope.archived && <Tag>{t("archived")}</Tag>}
      </Group>
    </Button>
  );
}
