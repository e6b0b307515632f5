import { Radio, Stack, Text } from "@mantine/core";
import type { Token } from "@/api/schema";
import { t } from "./strings";
import { Tag } from "./Tag";

type AnyRole = Token["role"];

export function RoleTag({ of: { role, reveal } }: { of: { role: AnyRole; reveal?: boolean } }) {
  return (
    <>
      <Tag tone={role === "admin" ? "warn" : "plain"}>{t(`role-${role}`)}</Tag>{" "}
      {reveal && <Tag tone="warn">{t("revealsSecrets")}</Tag>}
    </>
  );
}

interface Props<Role> {
  roles: Role[];
  value: Role;
  onChange: (role: Role) => void;
}

export function RoleChoice<Role extends AnyRole>({ roles, value, onChange }: Props<Role>) {
  return (
    <Radio.Group label={t("role")} value={value} onChange={(chosen) => onChange(chosen as Role)}>
      <Stack gap={6} mt={6}>
        {roles.map((role: AnyRole) => (
          <Radio
            key={role}
            value={role}
            label={
              <span className="role">
                <strong>{t(`role-${role}`)}</strong>{" "}
                <Text span size="sm" c="dimmed">
                  {t(`roleHint-${role}`)}
                </Text>
              </span>
            }
          />
        ))}
      </Stack>
    </Radio.Group>
  );
}

export const needsRole = (role: AnyRole) => t("needsRole", { role: t(`role-${role}`) });
