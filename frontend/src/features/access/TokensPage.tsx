import { Button, Paper, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { scopesQuery } from "@/api/queries";
import type { NewToken } from "@/api/schema";
import { ActionDialog } from "@/ui/ActionDialog";
import { DataTable } from "@/ui/DataTable";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { Section } from "@/ui/Section";
import { Snippet } from "@/ui/Snippet";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { Snippets } from "./Snippets";
import { t } from "./strings";
import { TokenDialog } from "./TokenDialog";

export default function TokensPage() {
  const list = useQuery({ queryKey: ["tokens"], queryFn: () => call(api.GET("/api/v1/tokens")) });
  const [shown, pager] = useUrlPaged(list.data?.tokens ?? []);
  const [creating, setCreating] = useState(false);
  const [created, setCreated] = useState<NewToken>();
  const [revoking, setRevoking] = useState<string>();
  return (
    <>
      <PageHeader title={t("tokens")} hint={t("tokensHint")}>
        <Button onClick={() => setCreating(true)}>{t("createToken")}</Button>
      </PageHeader>
      {created && <Created token={created} onDone={() => setCreated(undefined)} />}
      <Loaded query={list}>
        {() => (
          <Paper p="xs">
            {shown.length === 0 ? (
              <Empty title={t("noTokens")} hint={t("noTokensHint")} />
            ) : (
              <DataTable
                label={t("tokens")}
                columns={[t("tokenName"), t("role"), t("scopes"), t("created"), t("expires"), ""]}
              >
                {shown.map(({ name, role, scopes, createdBy, createdAt, expiresAt }) => (
                  <Table.Tr key={name}>
                    <Table.Td fw={600} className="wrap">
                      {name}
                    </Table.Td>
                    <Table.Td>
                      <Tag tone={role === "admin" ? "warn" : "plain"}>{t(`role-${role}`)}</Tag>
                    </Table.Td>
                    <Table.Td className="mono wrap">{scopes?.join(", ")}</Table.Td>
                    <Table.Td>
                      {createdBy} · <Time at={createdAt} />
                    </Table.Td>
                    <Table.Td>{expiresAt ? <Time at={expiresAt} /> : t("never")}</Table.Td>
                    <Table.Td ta="right">
                      <Button variant="default" size="xs" onClick={() => setRevoking(name)}>
                        {t("revoke")}
                      </Button>
                    </Table.Td>
                  </Table.Tr>
                ))}
              </DataTable>
            )}
            {pager}
          </Paper>
        )}
      </Loaded>
      {creating && <TokenDialog onCreated={setCreated} onClose={() => setCreating(false)} />}
      {revoking && (
        <ActionDialog
          title={t("revokeTitle", { name: revoking })}
          verb={t("revoke")}
          danger
          action={() => call(api.DELETE("/api/v1/tokens/{name}", { params: { path: { name: revoking } } }))}
          onClose={() => setRevoking(undefined)}
        >
          {t("revokeHint")}
        </ActionDialog>
      )}
    </>
  );
}

/** A guess at a scope that a pattern admits, for the example command. */
function admits(pattern: string, scope: string) {
  const parts = pattern.split("/");
  if (parts.length === 2) parts.splice(1, 0, "default");
  return scope.split("/").every((part, position) => parts[position] === "*" || parts[position] === part);
}

function Created({ token, onDone }: { token: NewToken; onDone: () => void }) {
  const scope = useQuery(scopesQuery).data?.find(({ name }) => token.scopes?.some((pattern) => admits(pattern, name)));
  const done = (
    <Button variant="default" size="xs" onClick={onDone}>
      {t("done")}
    </Button>
  );
  return (
    <Section title={t("copyNow", { name: token.name })} hint={t("copyNowHint")} actions={done}>
      <Snippet label={t("token")} text={token.secret} />
      {token.role === "client" && <Snippets scope={scope?.name ?? "APP/VERSION/ENV"} token={token.secret} />}
    </Section>
  );
}
