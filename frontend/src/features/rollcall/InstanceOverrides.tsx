import { Group } from "@mantine/core";
import { Link } from "react-router";
import type { Instance } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ForTag } from "@/ui/EntryName";

/** The overrides that an instance gets, the strongest first, each of which leads to what it sets. */
export function InstanceOverrides({ instance: { overrides } }: { instance: Instance }) {
  const scope = useScope();
  if (!overrides) return null;
  return (
    <Group gap={4} maw={260}>
      {overrides.toReversed().map((selector) => (
        <Link key={selector} to={scopeUrl(scope.name, "overrides", { q: selector })}>
          <ForTag selectors={[selector]} />
        </Link>
      ))}
    </Group>
  );
}
