import { Group, Paper, Text } from "@mantine/core";
import { IconShieldCheck } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { scopesQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Scope } from "@/api/schema";
import { spellingsOf } from "@/lib/patterns";
import { includesText } from "@/lib/text";
import { scopeUrl, useUrlState, withQuery } from "@/lib/urls";
import { Empty } from "@/ui/Empty";
import { nearness } from "@/ui/envs";
import { Loaded } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { EnvTag } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { UrlFilter } from "@/ui/UrlFilter";
import { t } from "./strings";

function byAppAndVersion(scopes: Scope[]) {
  const groups = new Map<string, { app: string; version: string; envs: Scope[] }>();
  for (const scope of scopes) {
    const { app, version } = scope;
    const envs = groups.get(`${app}/${version}`)?.envs ?? [];
    groups.set(`${app}/${version}`, { app, version, envs: [...envs, scope] });
  }
  for (const { envs } of groups.values()) envs.sort((a, b) => nearness(a.env) - nearness(b.env));
  return [...groups.values()];
}

export default function ScopesPage() {
  const [params] = useUrlState();
  const withArchived = params.has("archived");
  const mayCreate = useMay()("editor");
  const list = useQuery(scopesQuery);
  const matching = list.data?.filter(
    ({ name, archived }) => (withArchived || !archived) && includesText(spellingsOf(name), params.get("q") ?? ""),
  );
  const [groups, pager] = useUrlPaged(byAppAndVersion(matching ?? []));
  return (
    <>
      <PageHeader title={t("title")} hint={t("hint")}>
        {mayCreate && (
          <>
            <LinkButton to="/import" variant="default">
              {t("importZip")}
            </LinkButton>
            <LinkButton to="/scopes/new">{t("create")}</LinkButton>
          </>
        )}
      </PageHeader>
      <Group>
        <UrlFilter label={t("filter")} flex="1 1 200px" />
        <UrlCheckbox param="archived" label={t("showArchived")} />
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
                <TextLink to={`/apps/${app}/${version}`} size="sm">
                  {t("sideBySide")}
                </TextLink>
                {mayCreate && (
                  <TextLink to={withQuery("/scopes/new", { app, version })} size="sm">
                    {t("addEnv")}
                  </TextLink>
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
    <LinkButton to={scopeUrl(scope.name)} aria-label={scope.name} variant="default" px={6} fw={400}>
      <Group component="span" gap={6} wrap="nowrap" pr={4}>
        <EnvTag scope={scope.name} />
        {scope.revision > 0 && `r${scope.revision}`}
        {scope.candidate && <Tag tone="info">→ r{scope.candidate}</Tag>}
        {scope.protected && <IconShieldCheck size={15} title={t("protected")} />}
        {scope.archived && <Tag>{t("archived")}</Tag>}
      </Group>
    </LinkButton>
  );
}
