// What an env's name says of it.
import type { Tone } from "./Tag";

const production = /(^|[._-])(prod|production|prd|pro|live|online)\d*($|[._-])/i;
const nearProduction = /(^|[._-])(staging|stage|stg|pre|preprod|non|uat|canary|gray)\d*($|[._-])/i;

export function envTone(env: string): Tone {
  if (nearProduction.test(env)) return "warn";
  return production.test(env) ? "bad" : "info";
}

/** Orders envs as a change passes them, with production last. */
export const nearness = (env: string) => ["info", "warn", "bad"].indexOf(envTone(env));
