import { Autocomplete, Checkbox, Group, NativeSelect, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { roles, useMay, useMayReveal } from "@/api/rights";
import type { Grant } from "@/api/schema";
import { useReplacing } from "@/api/useReplacing";
import { ActionDialog } from "@/ui/ActionDialog";
import { Field } from "@/ui/Field";
import { Replaces } from "@/ui/Replaces";
import { RoleChoice, RoleTag } from "@/ui/Role";
import { grantsQuery, groupsQuery, usersQuery } from "./queries";
import { t } from "./strings";
import { kinds, splitSubject } from "./subjects";

const everywhere = "*/*/*";

/** Whether a stored grant is the one that a typed one names. The server folds the case of users and of its own groups. */
function isNamedBy(typed: Grant, stored: Grant) {
  const subject = typed.subject.startsWith("sso:") ? typed.subject : typed.subject.toLowerCase();
  return stored.subject === subject && stored.scope === typed.scope.replace(/^([^/*]+)\/([^/*]+)$/, "$1/default/$2");
}

/** A subject and a pattern name a grant, so only a new one can choose them. */
export function GrantDialog({ start, onClose }: { start: Grant; onClose: () => void }) {
  const admin = useMay()("admin");
  const mayReveal = useMayReveal();
  const [grant, setGrant] = useState(start);
  const exists = start.scope !== "";
  const { kind, name } = splitSubject(grant.subject);
  const users = useQuery({ ...usersQuery, enabled: admin }).data ?? [];
  const groups = useQuery({ ...groupsQuery, enabled: admin }).data ?? [];
  const subjects = [
    ...users.flatMap((user) => [`user:${user.name}`, ...user.groups]),
    ...groups.map((group) => `group:${group.name}`),
  ];
  const known = [...new Set(subjects)].map(splitSubject).filter((subject) => subject.kind === kind);
  const scope = grant.role === "admin" ? everywhere : grant.scope;
  const offered = roles.filter((role) => role !== "admin" || (admin && (!exists || start.scope === everywhere)));
  const body = { ...grant, subject: `${kind}:${name.trim()}`, scope: scope.trim() };
  const { replaced, guarded } = useReplacing(
    grantsQuery,
    ({ grants }) => grants.find((stored) => isNamedBy(body, stored)),
    exists ? start : undefined,
  );
  return (
    <ActionDialog
      title={exists ? name : t("add-grants")}
      verb={t("grant")}
      size="lg"
      action={() => guarded(() => call(api.PUT("/api/v1/grants", { body })))}
      onClose={onClose}
    >
      {!exists && (
        <Group grow align="flex-start">
          <NativeSelect
            label={t("grantTo")}
            data={kinds.map((value) => ({ value, label: t(`kind-${value}`) }))}
            value={kind}
            onChange={(event) => setGrant({ ...grant, subject: `${event.target.value}:${name}` })}
          />
          <Field name="subject">
            <Autocomplete
              label={t("name")}
              required
              limit={8}
              data={known.map((subject) => subject.name)}
              value={name}
              onChange={(typed) => setGrant({ ...grant, subject: `${kind}:${typed}` })}
            />
          </Field>
        </Group>
      )}
      <RoleChoice roles={offered} value={grant.role} onChange={(role) => setGrant({ ...grant, role })} />
      <Field name="scope">
        <TextInput
          label={t("scopes")}
          description={t("patternHint")}
          classNames={{ input: "mono" }}
          required
          disabled={exists || grant.role === "admin"}
          value={scope}
          onChange={(event) => setGrant({ ...grant, scope: event.target.value })}
        />
      </Field>
      {grant.role !== "admin" && (mayReveal || start.reveal) && (
        <Checkbox
          label={t("mayReveal")}
          description={t("mayRevealHint")}
          checked={grant.reveal ?? false}
          onChange={() => setGrant({ ...grant, reveal: !grant.reveal })}
        />
      )}
      {replaced && (
        <Replaces title={t("hasRole", { name: name.trim(), scope: replaced.scope })} of={replaced}>
          <div>
            <RoleTag of={replaced} />
          </div>
          {t("hasRoleHint")}
        </Replaces>
      )}
    </ActionDialog>
  );
}
