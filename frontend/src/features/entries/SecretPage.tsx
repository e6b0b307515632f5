import { Navigate } from "react-router";
import { publish } from "@/api/publish";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { refIn, scopeUrl, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
import { Section } from "@/ui/Section";
import { t } from "./strings";

/** Makes ?file=NAME&key=KEY secret or, without a key, all that ?file=NAME or ?item=NAME has ever held. */
export default function SecretPage() {
  const scope = useScope();
  const [params] = useUrlState();
  const entry = refIn(params);
  const key = params.get("key");
  if (!entry) return <Navigate replace to={scopeUrl(scope.name)} />;
  const body = key ? { makeSecret: [{ file: entry.name, key }] } : { changes: [{ ...entry, secret: true }] };
  return (
    <>
      <Section
        title={t("makeSecret", { name: key || spellName(entry.name) })}
        hint={t(key ? "secretKeyHint" : "secretEntryHint")}
      />
      <PublishFlow subject={body} send={(options) => publish(scope.name, { ...body, ...options })} />
    </>
  );
}
