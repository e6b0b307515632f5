import { Group, Radio, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, call } from "@/api/client";
import type { NacosRoute } from "@/api/schema";
import { trimPasted } from "@/lib/text";
import { useFields } from "@/lib/useFields";
import { ActionDialog } from "@/ui/ActionDialog";
import { spellMatch, spellTarget } from "./routes";
import { t } from "./strings";
import { useInsisting } from "./useInsisting";

export function AddDialog({ onClose }: { onClose: () => void }) {
  const [kind, setKind] = useState("env");
  const { values, typed } = useFields({ namespace: "", group: "DEFAULT_GROUP", dataId: "", env: "", app: "" });
  const names = kind === "env" ? (["namespace", "env"] as const) : (["namespace", "group", "dataId", "app"] as const);
  const route: NacosRoute = Object.fromEntries(names.map((name) => [name, trimPasted(values[name])]));
  const { ticks, offerAfter, checkboxes } = useInsisting(JSON.stringify(route));
  const hints: Partial<Record<keyof typeof values, string>> = {
    namespace: t(kind === "env" ? "namespaceHint" : "anyNamespaceHint"),
    dataId: t("dataIdHint"),
  };
  return (
    <ActionDialog
      title={t("add")}
      verb={t("add")}
      danger={ticks.force}
      action={() => call(api.POST("/api/v1/nacos/routes", { body: { routes: [route], ...ticks } })).catch(offerAfter)}
      onClose={onClose}
    >
      <Radio.Group label={t("kind")} value={kind} onChange={setKind}>
        <Group mt={4}>
          <Radio value="env" label={t("kindEnv")} />
          <Radio value="app" label={t("kindApp")} />
        </Group>
      </Radio.Group>
      {names.map((name) => (
        <TextInput
          key={name}
          label={t(name)}
          description={hints[name]}
          required={name !== "dataId" && (name !== "namespace" || kind === "env")}
          classNames={{ input: "mono" }}
          data-autofocus={name === "namespace" || undefined}
          {...typed(name)}
        />
      ))}
      {kind === "app" && (
        <Text size="xs" c="dimmed">
          {t("tokensHint")}
        </Text>
      )}
      {checkboxes}
    </ActionDialog>
  );
}

export function RemoveDialog({ route, onClose }: { route: NacosRoute; onClose: () => void }) {
  const { namespace, group, dataId } = route;
  const { ticks, offerAfter, checkboxes } = useInsisting(spellMatch(route));
  const body = { routes: [{ namespace, group, dataId }], force: ticks.force };
  return (
    <ActionDialog
      title={t("removeTitle")}
      verb={t("remove")}
      danger
      action={() => call(api.POST("/api/v1/nacos/routes/remove", { body })).catch(offerAfter)}
      onClose={onClose}
    >
      <div className="wrap">{t("removeHint", { match: spellMatch(route), target: spellTarget(route) })}</div>
      {checkboxes}
    </ActionDialog>
  );
}
