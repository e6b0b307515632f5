import { AppShell, NavLink, Text } from "@mantine/core";
import { IconLogout, IconUserCircle } from "@tabler/icons-react";
import { NavLink as RouterLink } from "react-router";
import { logOut, session } from "@/api/session";
import { useAction } from "@/api/useAction";
import { useSignal } from "@/lib/signal";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { pages, useLinks } from "./pages";
import { t } from "./strings";

export function Navigation({ onLeave }: { onLeave: () => void }) {
  const user = useSignal(session);
  const links = useLinks(pages);
  const leave = useAction({ mutationFn: logOut });
  const item = ({ path, label, icon: Icon }: Pick<(typeof links)[number], "path" | "label" | "icon">) => (
    <NavLink
      key={path}
      component={RouterLink}
      to={`/${path}`}
      label={label}
      noWrap
      py={6}
      leftSection={<Icon size={18} stroke={1.7} />}
      onClick={onLeave}
    />
  );
  const managing = links.filter(({ manage }) => manage);
  return (
    <>
      <AppShell.Section grow style={{ overflowY: "auto" }}>
        {links.filter(({ manage }) => !manage).map(item)}
        {managing.length > 0 && (
          <Text size="xs" c="dimmed" fw={600} px="sm" pt="md" pb={4}>
            {t("manage")}
          </Text>
        )}
        {managing.map(item)}
      </AppShell.Section>
      <AppShell.Section>
        <ProblemAlert error={leave.error} />
        {item({ path: "account", label: user?.name ?? "", icon: IconUserCircle })}
        <NavLink
          component="button"
          label={t("logOut")}
          py={6}
          leftSection={<IconLogout size={18} stroke={1.7} />}
          onClick={() => leave.mutate()}
        />
        <Text size="xs" c="dimmed" px="sm" pt={4} truncate>
          Rollcall {user?.version}
        </Text>
      </AppShell.Section>
    </>
  );
}
