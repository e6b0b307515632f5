import { Button, Group, Text } from "@mantine/core";
import { api, call, pathOf } from "@/api/client";
import { downloads, wholeScope } from "@/api/downloads";
import { atLeast, isEditable, useMay } from "@/api/rights";
import { useAction } from "@/api/useAction";
import { PurgeSections } from "@/features/purge/PurgeSections";
import { download } from "@/lib/bytes";
import { scopeUrl, withQuery } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { AskButton } from "@/ui/AskButton";
import { nameInRef } from "@/ui/EntryName";
import { LiveCount } from "@/ui/LiveCount";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { usePaged } from "@/ui/Pager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { RoleTag } from "@/ui/Role";
import { ScopeName } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { t } from "./strings";

export default function SettingsPage() {
  const { name, app, env, children, hiddenChildren = 0, role } = useScope();
  const may = useMay();
  const [childrenShown, pager] = usePaged(children, 20);
  return (
    <>
      <Parents />
      {children.length + hiddenChildren > 0 && (
        <Section
          title={t("children", { count: children.length + hiddenChildren })}
          hint={hiddenChildren ? t("hiddenChildren", { count: hiddenChildren }) : undefined}
          rows
        >
          {childrenShown.map((child) => (
            <div key={child}>
              <ScopeName scope={child} />
            </div>
          ))}
          {pager}
        </Section>
      )}
      <Guards />
      <Section
        title={t("schemas")}
        hint={t("schemasHint", { app })}
        actions={
          <LinkButton to={`/schemas/${app}`} variant="default">
            {t("openSchemas")}
          </LinkButton>
        }
      />
      {may("editor") && (
        <Section
          title={t("copy")}
          hint={t("copyHint")}
          actions={
            <LinkButton to={withQuery("/scopes/new", { app, env, copy: name })} variant="default">
              {t("copyAsk")}
            </LinkButton>
          }
        />
      )}
      <Transfer />
      {atLeast(role, "owner") && <Archive />}
      {atLeast(role, "owner") && <PurgeSections />}
    </>
  );
}

function Parents() {
  const scope = useScope();
  const { name, parents } = scope;
  const actions = isEditable(scope) && (
    <>
      {parents.some((parent) => parent.behind) && (
        <LinkButton to={scopeUrl(name, "extend", { catchUp: 1 })}>{t("catchUp")}</LinkButton>
      )}
      <LinkButton to={scopeUrl(name, "extend")} variant="default">
        {t("changeParents")}
      </LinkButton>
    </>
  );
  return (
    <Section title={t("parents")} hint={t("parentsHint")} actions={actions} rows>
      {parents.map(({ scope, revision, behind }) => (
        <Group key={scope} gap="xs">
          <ScopeName scope={scope} />
          <Text size="sm" c="dimmed">
            r{revision}
          </Text>
          {behind && <Tag tone="warn">{t("behind")}</Tag>}
        </Group>
      ))}
    </Section>
  );
}

function Guards() {
  const scope = useScope();
  const link = (label: string, to: string) => (
    <LinkButton to={to} variant="default">
      {label}
    </LinkButton>
  );
  const actions = atLeast(scope.role, "owner") && (
    <>
      {link(t("whoHasRoles"), withQuery("/people", { q: scope.name }))}
      {link(t("audit"), withQuery("/audit", { scope: scope.name }))}
      {scope.protected
        ? link(t("protection"), "/protection")
        : link(t("protect"), withQuery("/protection", { add: scope.name }))}
    </>
  );
  return (
    <Section title={t("access")} hint={t(scope.protected ? "isProtected" : "notProtected")} actions={actions}>
      <div>
        {t("yourRole")} <RoleTag of={{ role: scope.role, reveal: scope.mayReveal }} />
      </div>
    </Section>
  );
}

function Transfer() {
  const scope = useScope();
  const params = { path: pathOf(scope.name) };
  const exported = useAction({
    mutationFn: () => call(api.GET("/api/v1/scopes/{app}/{version}/{env}/export", { params })),
    onSuccess: ({ zip, revision }) => {
      download(`${scope.name.replaceAll("/", "_")}_r${revision}.zip`, zip);
      downloads.keep(scope.name, wholeScope, revision);
    },
  });
  const secrets = exported.data?.secrets ?? [];
  const actions = (
    <>
      <Button
        variant="default"
        disabled={!scope.revision}
        loading={exported.isPending}
        onClick={() => exported.mutate()}
      >
        {t("exportZip")}
      </Button>
      {isEditable(scope) && (
        <LinkButton to={scopeUrl(scope.name, "import")} variant="default">
          {t("importZip")}
        </LinkButton>
      )}
    </>
  );
  return (
    <Section title={t("transfer")} hint={t("transferHint")} actions={actions}>
      {(exported.error && <ProblemAlert error={exported.error} />) ||
        (secrets.length > 0 && (
          <Notice tone="info">{t("secretsLeftOut", { names: secrets.map(nameInRef).join(", ") })}</Notice>
        ))}
    </Section>
  );
}

function Archive() {
  const { name, archived } = useScope();
  const step = archived ? "unarchive" : "archive";
  const params = { path: pathOf(name) };
  const button = (
    <AskButton
      key={step}
      title={t(step)}
      verb={t(step)}
      danger={!archived}
      button={{ size: "sm", variant: archived ? "default" : "filled", color: "red", children: `${t(step)}…` }}
      action={() => call(api.POST(`/api/v1/scopes/{app}/{version}/{env}/${step}`, { params }))}
    >
      <LiveCount scope={name} />
      {t(`${step}Hint`)}
    </AskButton>
  );
  return <Section title={t(step)} hint={t(`${step}Hint`)} actions={button} />;
}
