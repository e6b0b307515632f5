import { Button, Group } from "@mantine/core";
import { publish } from "@/api/publish";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ScopeName } from "@/ui/ScopeName";
import { ScopeSelect } from "@/ui/ScopeSelect";
import { Section } from "@/ui/Section";
import { UrlCheckbox } from "@/ui/UrlCheckbox";
import { t } from "./strings";

/** Stands in the URL for a list with no parent, since an empty parameter is no parameter. */
const noParents = "-";

export default function ExtendPage() {
  const scope = useScope();
  const [params, update] = useUrlState();
  const chosen = params
    .get("parents")
    ?.split(",")
    .filter((name) => name !== noParents);
  const parents = chosen ?? scope.parents.map((parent) => parent.scope);
  const catchUp = params.has("catchUp");
  const choose = (names: string[]) => update({ parents: names.join(",") || noParents }, { replace: true });
  const body = { extends: chosen, catchUp };
  return (
    <>
      <Section title={t("parents")} hint={t("parentsHint")}>
        {parents.map((parent) => (
          <Group key={parent} justify="space-between" maw={480}>
            <ScopeName scope={parent} />
            <Button variant="default" size="xs" onClick={() => choose(parents.filter((other) => other !== parent))}>
              {t("removeParent")}
            </Button>
          </Group>
        ))}
        <ScopeSelect
          key={parents.join()}
          label={t("addParent")}
          maw={480}
          except={[scope.name, ...parents]}
          onChange={(parent) => parent && choose([...parents, parent])}
        />
        {scope.parents.some((parent) => parent.behind) && <UrlCheckbox param="catchUp" label={t("catchUpLabel")} />}
      </Section>
      {(chosen || catchUp) && (
        <PublishFlow subject={body} send={(options) => publish(scope.name, { ...body, ...options })} />
      )}
    </>
  );
}
