import { Button, Group, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, call, pathOf } from "@/api/client";
import { atLeast } from "@/api/rights";
import type { KeyRef } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
import { usePaged } from "@/ui/Pager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { Section } from "@/ui/Section";
import { rowId } from "./ComparisonTable";
import { t } from "./strings";

const route = "/api/v1/scopes/{app}/{version}/{env}/specific";

export function useMarkSpecific() {
  const params = { path: pathOf(useScope().name) };
  return useAction({
    mutationFn: ({ key: { kind, name, key }, specific }: { key: KeyRef; specific: boolean }) =>
      call(api.POST(route, { params, body: { keys: [{ kind, name, key }], specific } })),
  });
}

export function SpecificKeys() {
  const scope = useScope();
  const mark = useMarkSpecific();
  const list = useQuery({
    queryKey: ["specific", scope.name],
    queryFn: () => call(api.GET(route, { params: { path: pathOf(scope.name) } })),
  });
  const [shown, pager] = usePaged(list.data?.keys ?? [], 20);
  if (shown.length === 0) return <ProblemAlert error={list.error} retry={list.refetch} />;
  return (
    <Section title={t("specificTo", { env: scope.env })} hint={t("specificHint")} rows>
      {shown.map((key) => (
        <Group key={rowId(key)} gap="xs">
          <span className="mono wrap">{key.key ?? spellName(key.name)}</span>
          <Text size="xs" c="dimmed" flex={1}>
            {key.key ? spellName(key.name) : t(`kind-${key.kind}`)}
          </Text>
          {atLeast(scope.role, "publisher") && (
            <Button variant="default" size="xs" onClick={() => mark.mutate({ key, specific: false })}>
              {t("unmark")}
            </Button>
          )}
        </Group>
      ))}
      {pager}
      <ProblemAlert error={mark.error} />
    </Section>
  );
}
