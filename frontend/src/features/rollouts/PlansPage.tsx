import { Autocomplete, Button, Group, Paper, Text } from "@mantine/core";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { scopesQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { EnvPlan } from "@/api/schema";
import { useReplacing } from "@/api/useReplacing";
import { ActionDialog } from "@/ui/ActionDialog";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/Loaded";
import { PageHeader } from "@/ui/PageHeader";
import { Replaces } from "@/ui/Replaces";
import { EnvTag } from "@/ui/ScopeName";
import { describePlan } from "./describePlan";
import { PlanEditor } from "./PlanEditor";
import { usualPlan } from "./plans";
import { t } from "./strings";

const plansQuery = queryOptions({ queryKey: ["plans"], queryFn: () => call(api.GET("/api/v1/plans")) });

export default function PlansPage() {
  const list = useQuery(plansQuery);
  const [editing, setEditing] = useState<EnvPlan>();
  const may = useMay();
  return (
    <>
      <PageHeader title={t("plans")} hint={t("plansHint")}>
        {may("owner") && <Button onClick={() => setEditing({ env: "", plan: usualPlan })}>{t("newPlan")}</Button>}
      </PageHeader>
      <Loaded query={list}>
        {({ plans }) => (
          <Paper className="rows">
            {plans.map(({ env, plan }) => (
              <Group key={env} gap="sm">
                <EnvTag scope={env} />
                <Text size="sm" flex="1 1 200px" className="wrap">
                  {describePlan(plan)}
                </Text>
                {may("owner", `*/*/${env}`) && (
                  <>
                    <Button variant="default" size="xs" onClick={() => setEditing({ env, plan })}>
                      {t("edit")}
                    </Button>
                    <AskButton
                      title={t("planOf", { env })}
                      verb={t("remove")}
                      action={() => call(api.DELETE("/api/v1/plans/{env}", { params: { path: { env } } }))}
                    >
                      {t("removePlanHint", { env })}
                    </AskButton>
                  </>
                )}
              </Group>
            ))}
            {plans.length === 0 && <Empty title={t("noPlans")} hint={t("noPlansHint")} />}
          </Paper>
        )}
      </Loaded>
      {editing && <PlanDialog start={editing} onClose={() => setEditing(undefined)} />}
    </>
  );
}

function PlanDialog({ start, onClose }: { start: EnvPlan; onClose: () => void }) {
  const [env, setEnv] = useState(start.env);
  const [plan, setPlan] = useState(start.plan);
  const envs = new Set(useQuery(scopesQuery).data?.map((scope) => scope.env));
  const { replaced, guarded } = useReplacing(
    plansQuery,
    ({ plans }) => plans.find((other) => other.env === env.trim())?.plan,
    start.env ? start.plan : undefined,
  );
  const save = () => call(api.PUT("/api/v1/plans/{env}", { params: { path: { env: env.trim() } }, body: plan }));
  return (
    <ActionDialog
      title={start.env ? t("planOf", { env }) : t("newPlan")}
      verb={t("save")}
      size="lg"
      action={() => guarded(save)}
      onClose={onClose}
    >
      {!start.env && (
        <Field name="env">
          <Autocomplete label={t("env")} required data={[...envs]} limit={20} value={env} onChange={setEnv} />
        </Field>
      )}
      <PlanEditor value={plan} onChange={setPlan} />
      {replaced && (
        <Replaces title={t(start.env ? "planChangedMeanwhile" : "hasPlan", { env: env.trim() })} of={replaced}>
          {describePlan(replaced)}
        </Replaces>
      )}
    </ActionDialog>
  );
}
