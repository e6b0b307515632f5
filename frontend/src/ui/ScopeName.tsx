import { Anchor, Group } from "@mantine/core";
import { Link } from "react-router";
import { pathOf } from "@/api/client";
import { scopeUrl } from "@/lib/urls";
import type { Tone } from "./Tag";

const production = /(^|[._-])(prod|production|prd|pro|live|online)\d*($|[._-])/i;
const nearProduction = /(^|[._-])(staging|stage|stg|pre|preprod|non|uat|canary|gray)\d*($|[._-])/i;

export function envTone(env: string): Tone {
  if (nearProduction.test(env)) return "warn";
  return production.test(env) ? "bad" : "info";
}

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
      <Anchor component={Link} to={to} size="sm" fw={600} className="wrap">
        {scope}
      </Anchor>
      <EnvTag scope={scope} />
    </Group>
  );
}
