import { Button, Group, Paper, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { useMay } from "@/api/rights";
import { useUrlState } from "@/lib/urls";
import { ActionDialog } from "@/ui/ActionDialog";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { useUrlPaged } from "@/ui/Pager";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const route = "/api/v1/protections";

export default function ProtectionPage() {
  const may = useMay();
  const [params, update] = useUrlState();
  const list = useQuery({ queryKey: ["protections"], queryFn: () => call(api.GET(route)) });
  const [shown, pager] = useUrlPaged(list.data?.protections ?? []);
  const adding = params.get("add");
  return (
    <>
      <PageHeader title={t("protection")} hint={t("protectionHint")}>
        {may("owner") && (
          <Button onClick={() => update({ add: "*/*/prod" }, { replace: true })}>{t("protectScopes")}</Button>
        )}
      </PageHeader>
      <Loaded query={list}>
        {() => (
          <Paper className="rows">
            {shown.map(({ scope, createdBy, createdAt }) => (
              <Group key={scope} gap="sm">
                <strong className="mono wrap">{scope}</strong>
                <Text size="xs" c="dimmed" flex={1}>
                  {createdBy} · <Time at={createdAt} />
                </Text>
                {may("owner", scope) && (
                  <AskButton
                    title={t("liftTitle", { scope })}
                    verb={t("lift")}
                    action={() => call(api.DELETE(route, { params: { query: { scope } } }))}
                  >
                    {t("liftHint")}
                  </AskButton>
                )}
              </Group>
            ))}
            {shown.length === 0 && <Empty title={t("nothingProtected")} hint={t("nothingProtectedHint")} />}
          </Paper>
        )}
      </Loaded>
      {pager}
      {adding && <ProtectDialog start={adding} onClose={() => update({ add: undefined }, { replace: true })} />}
    </>
  );
}

function ProtectDialog({ start, onClose }: { start: string; onClose: () => void }) {
  const [scope, setScope] = useState(start);
  return (
    <ActionDialog
      title={t("protectScopes")}
      verb={t("protect")}
      action={() => call(api.PUT(route, { body: { scope: scope.trim() } }))}
      onClose={onClose}
    >
      <Field name="scope">
        <TextInput
          label={t("scopes")}
          description={t("patternHint")}
          classNames={{ input: "mono" }}
          required
          data-autofocus
          value={scope}
          onChange={(event) => setScope(event.target.value)}
        />
      </Field>
    </ActionDialog>
  );
}
