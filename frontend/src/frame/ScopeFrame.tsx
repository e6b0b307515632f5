import { Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Link, Outlet, useLocation, useParams } from "react-router";
import { draftQuery, poll, reviewsQuery, scopeQuery } from "@/api/queries";
import type { ScopeDetail } from "@/api/schema";
import { reviewUrl, scopeUrl, withQuery } from "@/lib/urls";
import { envTone } from "@/ui/envs";
import { Loaded } from "@/ui/Loaded";
import { LinkButton, TextLink } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { EnvTag } from "@/ui/ScopeName";
import { Tag } from "@/ui/Tag";
import { scopePages, useLinks } from "./pages";
import { t } from "./strings";

export function ScopeFrame() {
  const { app, version, env } = useParams();
  const name = `${app}/${version}/${env}`;
  const scope = useQuery({ ...scopeQuery(name), refetchInterval: poll.background });
  useDocumentTitle(`${name} · Rollcall`);
  return (
    <Loaded query={scope}>
      {(detail) => (
        <Stack key={name}>
          <ScopeHeader scope={detail} />
          {detail.archived && (
            <Notice tone="warn" title={t("archived")}>
              {t("archivedHint")}
            </Notice>
          )}
          <Outlet context={detail} />
        </Stack>
      )}
    </Loaded>
  );
}

function ScopeHeader({ scope }: { scope: ScopeDetail }) {
  const path = useLocation().pathname.split("/")[5] ?? "";
  const currentTab = scopePages.find((page) => page.path.split("/")[0] === path)?.under ?? path;
  const drafted = useQuery(draftQuery(scope.name)).data?.changes.length ?? 0;
  const requests = useQuery(reviewsQuery({ scope: scope.name })).data?.reviews ?? [];
  const only = requests.length === 1 ? requests[0] : undefined;
  const blocked = requests.filter((request) => request.blocked).length;
  const tabs = useLinks(scopePages);
  return (
    <div className="scope-header env-edge" data-tone={envTone(scope.env)}>
      <Group justify="space-between" gap="xs" mih={36}>
        <Group gap="xs">
          <Title className="wrap">
            <TextLink to={withQuery("/scopes", { q: `${scope.app}/` })} inherit c="inherit">
              {scope.app}
            </TextLink>
            /{scope.version}/{scope.env}
          </Title>
          <EnvTag scope={scope.name} large />
          <Text size="sm" c="dimmed">
            {scope.revision ? t("stableRevision", { revision: scope.revision }) : t("noRelease")}
          </Text>
          {scope.protected && <Tag>{t("protected")}</Tag>}
          {scope.role === "viewer" && <Tag>{t("readOnly")}</Tag>}
          {requests.length > 0 && (
            <Link to={only ? reviewUrl(only.id) : withQuery("/reviews", { scope: scope.name })}>
              <Tag tone="warn">
                {t("requests", { count: requests.length })}
                {blocked > 0 && ` · ${t("blockedRequests", { total: blocked })}`}
              </Tag>
            </Link>
          )}
          {scope.candidate && (
            <Link to={scopeUrl(scope.name, "rollcall")}>
              <Tag tone="info">{t("rollingOut", { revision: scope.candidate })}</Tag>
            </Link>
          )}
          {scope.parents.some((parent) => parent.behind) && (
            <Link to={scopeUrl(scope.name, "settings")}>
              <Tag tone="warn">{t("behind")}</Tag>
            </Link>
          )}
        </Group>
        {drafted > 0 && path !== "publish" && (
          <LinkButton to={scopeUrl(scope.name, "publish")}>{t("reviewDraft", { count: drafted })}</LinkButton>
        )}
      </Group>
      <nav className="tabs" aria-label={t("scopePages")}>
        {tabs.map(({ path, label, icon: Icon }) => (
          <Link key={path} to={scopeUrl(scope.name, path)} aria-current={path === currentTab ? "page" : undefined}>
            <Icon size={16} stroke={1.7} />
            {label}
          </Link>
        ))}
      </nav>
    </div>
  );
}
