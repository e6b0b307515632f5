import { Group, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { usageQuery } from "@/api/queries";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
import { TextLink } from "@/ui/links";
import { usePaged } from "@/ui/Pager";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { ScopeName } from "@/ui/ScopeName";
import { t } from "./strings";

/** The files, here and in descendants, into which an item is resolved. */
export function ItemUses({ item }: { item: string }) {
  const usage = useQuery(usageQuery(useScope().name));
  const uses = usage.data?.filter((use) => use.item === item) ?? [];
  const [shown, pager] = usePaged(uses, 10);
  if (!usage.data) return <ProblemAlert error={usage.error} retry={usage.refetch} />;
  return (
    <Stack gap={6}>
      <Title order={3} fz="sm">
        {t("usedBy", { count: uses.length })}
      </Title>
      {shown.map(({ scope, file }) => (
        <Group key={`${scope} ${file}`} gap="sm">
          <ScopeName scope={scope} />
          <TextLink to={entryUrl(scope, { kind: "file", name: file })} className="mono wrap" fz="xs">
            {spellName(file)}
          </TextLink>
        </Group>
      ))}
      {pager}
      <Text size="sm" c="dimmed" className="wrap">
        {t("howToRefer", { reference: `\${rollcall:${item}}` })}
      </Text>
    </Stack>
  );
}
