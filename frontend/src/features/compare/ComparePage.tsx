import { Button, Group, Paper, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { scopesQuery } from "@/api/queries";
import { useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { LinkButton } from "@/ui/links";
import { ScopeSelect } from "@/ui/ScopeSelect";
import { Promotion } from "./Promotion";
import { SpecificKeys } from "./SpecificKeys";
import { t } from "./strings";

/** Compares another scope with this one, which is the target of a promotion. */
export default function ComparePage() {
  const { name, app, version } = useScope();
  const [params, update] = useUrlState();
  const source = params.get("with");
  const siblings = useQuery(scopesQuery).data?.filter(
    (other) => other.app === app && other.version === version && other.name !== name && !other.archived,
  );
  const choose = (other: string | null) => update({ with: other ?? undefined, page: undefined, promote: undefined });
  return (
    <>
      <Paper p="md">
        <Stack>
          <Group align="flex-end" justify="space-between">
            <ScopeSelect label={t("compareWith")} w={340} except={[name]} value={source} onChange={choose} />
            <LinkButton to={`/apps/${app}/${version}`} variant="default">
              {t("allEnvs")}
            </LinkButton>
          </Group>
          {!source && (
            <Empty title={t("chooseSource")} hint={t("chooseSourceHint")}>
              {siblings?.map((sibling) => (
                <Button key={sibling.name} variant="default" onClick={() => choose(sibling.name)}>
                  {sibling.name}
                </Button>
              ))}
            </Empty>
          )}
        </Stack>
      </Paper>
      {source && <Promotion key={source} source={source} />}
      <SpecificKeys />
    </>
  );
}
