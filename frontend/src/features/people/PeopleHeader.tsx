import { Button, Text } from "@mantine/core";
import { NavLink } from "react-router";
import { useMay } from "@/api/rights";
import { PageHeader } from "@/ui/PageHeader";
import { t } from "./strings";

const urls = { grants: "/people", users: "/people/users", groups: "/people/groups" };
const tabs = ["grants", "users", "groups"] as const;

/** Heads the three lists. Owners have grants alone. */
export function PeopleHeader({ tab, onAdd }: { tab: (typeof tabs)[number]; onAdd: () => void }) {
  const may = useMay();
  return (
    <>
      <PageHeader title={t("people")}>
        {may(tab === "grants" ? "owner" : "admin") && <Button onClick={onAdd}>{t(`add-${tab}`)}</Button>}
      </PageHeader>
      {may("admin") && (
        <nav className="tabs" aria-label={t("people")}>
          {tabs.map((name) => (
            <NavLink key={name} to={urls[name]} end>
              {t(name)}
            </NavLink>
          ))}
        </nav>
      )}
      <Text size="sm" c="dimmed">
        {t(`${tab}Hint`)}
      </Text>
    </>
  );
}
