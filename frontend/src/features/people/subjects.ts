export const kinds = ["user", "group", "sso"] as const;

/** The parts of user:NAME, group:NAME or sso:NAME. */
export function splitSubject(subject: string) {
  const kind = kinds.find((known) => subject.startsWith(`${known}:`)) ?? "user";
  return { kind, name: subject.slice(kind.length + 1) };
}
