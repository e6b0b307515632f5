import { Group } from "@mantine/core";
import { pathOf } from "@/api/client";
import { scopeUrl } from "@/lib/urls";
import { envTone } from "./envs";
import { TextLink } from "./links";

/** The env of a scope, or an env given alone, in the colour of its kind. */
export function EnvTag({ scope, large }: { scope: string; large?: boolean }) {
  const env = pathOf(scope).env || scope;
  return (
    <span className={large ? "tag env large" : "tag env"} data-tone={envTone(env)}>
      {env}
    </span>
  );
}

export function ScopeName({ scope, to = scopeUrl(scope) }: { scope: string; to?: string }) {
  return (
    <Group component="span" display="inline-flex" style={{ gap: "0 6px" }} miw={0}>
      <TextLink to={to} size="sm" fw={600} className="wrap">
        {scope}
      </TextLink>
      <EnvTag scope={scope} />
    </Group>
  );
}
