import { Button, Group, Paper } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { covers, useMay } from "@/api/rights";
import type { Grant } from "@/api/schema";
import { includesText } from "@/lib/text";
import { useUrlState } from "@/lib/urls";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { Fresh } from "@/ui/Fresh";
import { Loaded } from "@/ui/Loaded";
import { useUrlPaged } from "@/ui/Pager";
import { needsRole, RoleTag } from "@/ui/Role";
import { UrlFilter } from "@/ui/UrlFilter";
import { GrantDialog } from "./GrantDialog";
import { GrantTable } from "./GrantTable";
import { PeopleHeader } from "./PeopleHeader";
import { grantsQuery } from "./queries";
import { t } from "./strings";
import { splitSubject } from "./subjects";

const blank: Grant = { subject: "user:", role: "viewer", scope: "" };

export default function GrantsPage() {
  const may = useMay();
  const filter = useUrlState()[0].get("q")?.trim() ?? "";
  const list = useQuery(grantsQuery);
  const matching = list.data?.grants.filter(
    ({ subject, scope }) => includesText(`${subject}\n${scope}`, filter) || covers(scope, filter),
  );
  const [shown, pager] = useUrlPaged(matching ?? []);
  const [editing, setEditing] = useState<Grant>();

  const actions = (grant: Grant) => {
    const { subject, scope } = grant;
    return (
      (grant.role !== "admin" || may("admin")) && (
        <Group gap="xs" justify="flex-end" wrap="nowrap">
          <Button variant="default" size="xs" onClick={() => setEditing(grant)}>
            {t("edit")}
          </Button>
          <AskButton
            title={splitSubject(subject).name}
            verb={t("takeAway")}
            action={() => call(api.DELETE("/api/v1/grants", { params: { query: { subject, scope } } }))}
          >
            <RoleNow subject={subject} scope={scope} />
            {t("takeAwayHint", { scope })}
          </AskButton>
        </Group>
      )
    );
  };

  return (
    <>
      <PeopleHeader tab="grants" onAdd={() => setEditing(blank)} />
      <UrlFilter label={t("filterGrants")} />
      <Loaded query={list}>
        {({ grants }) => (
          <Paper p="xs">
            {shown.length > 0 ? (
              <GrantTable grants={shown} actions={actions} />
            ) : (
              <Empty
                title={t(grants.length ? "noMatch" : "noGrants")}
                hint={may("owner") ? t("noGrantsHint") : needsRole("owner")}
              />
            )}
            {pager}
          </Paper>
        )}
      </Loaded>
      {editing && <GrantDialog start={editing} onClose={() => setEditing(undefined)} />}
    </>
  );
}

function RoleNow({ subject, scope }: Pick<Grant, "subject" | "scope">) {
  return (
    <Fresh query={grantsQuery} unknown={t("roleUnknown")}>
      {({ grants }) => {
        const grant = grants.find((other) => other.subject === subject && other.scope === scope);
        return grant ? (
          <>
            {t("roleNow")} <RoleTag of={grant} />
          </>
        ) : (
          t("alreadyRemoved")
        );
      }}
    </Fresh>
  );
}
