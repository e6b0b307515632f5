import { AppShell, Burger, Button, Group, Kbd, NavLink, Stack, Text } from "@mantine/core";
import { useDisclosure, useHotkeys } from "@mantine/hooks";
import { IconLogout, IconSearch } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { Link, Outlet, NavLink as RouterLink, ScrollRestoration } from "react-router";
import { reachable } from "@/api/client";
import { logOut, session } from "@/api/session";
import { useSignal } from "@/lib/signal";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import logo from "./logo.svg";
import { Palette } from "./Palette";
import { Preferences } from "./Preferences";
import { linksOf, pages } from "./pages";
import { t } from "./strings";

export function Frame() {
  const [menuOpen, menu] = useDisclosure();
  const [paletteOpen, palette] = useDisclosure();
  const online = useSignal(reachable);
  useHotkeys([["mod+K", palette.open]], [], true);
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 208, breakpoint: "sm", collapsed: { mobile: !menuOpen } }}
      padding={{ base: "sm", sm: "lg" }}
      transitionDuration={0}
    >
      <AppShell.Header>
        <button type="button" className="skip-link" onClick={() => document.querySelector("main")?.focus()}>
          {t("skip")}
        </button>
        <Group h="100%" px="md" justify="space-between" wrap="nowrap" gap="xs">
          <Group gap="xs" wrap="nowrap">
            <Burger opened={menuOpen} onClick={menu.toggle} hiddenFrom="sm" size="sm" aria-label={t("menu")} />
            <Link to="/" className="brand">
              <img src={logo} alt="" width={26} height={26} />
              Rollcall
            </Link>
          </Group>
          <Group gap={6} wrap="nowrap">
            <Button variant="default" px="xs" fw={400} onClick={palette.open} aria-label={t("goTo")}>
              <IconSearch size={16} />
              <Group component="span" visibleFrom="sm" ml="xs" gap="xl">
                {t("goTo")}
                <Kbd size="xs">Ctrl K</Kbd>
              </Group>
            </Button>
            <Preferences />
          </Group>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" aria-label={t("menu")} className="navbar" mod={{ open: menuOpen }}>
        <AppShell.Section grow>
          {linksOf(pages).map(({ path, label, icon: Icon }) => (
            <NavLink
              key={path}
              component={RouterLink}
              to={`/${path}`}
              label={label}
              leftSection={<Icon size={18} stroke={1.7} />}
              onClick={menu.close}
            />
          ))}
        </AppShell.Section>
        <Account />
      </AppShell.Navbar>
      <AppShell.Main tabIndex={-1} className="main">
        <Stack maw={1400} mx="auto">
          {!online && (
            <Notice tone="warn" title={t("offline")}>
              {t("offlineHint")}
            </Notice>
          )}
          <Outlet />
        </Stack>
      </AppShell.Main>
      {paletteOpen && <Palette onClose={palette.close} />}
      <ScrollRestoration getKey={(location) => location.pathname} />
    </AppShell>
  );
}

function Account() {
  const user = useSignal(session);
  const leave = useMutation({ mutationFn: logOut });
  return (
    <AppShell.Section>
      <ProblemAlert error={leave.error} />
      <NavLink
        component="button"
        label={t("logOut")}
        description={user?.name}
        leftSection={<IconLogout size={18} stroke={1.7} />}
        onClick={() => leave.mutate()}
      />
      <Text size="xs" c="dimmed" px="sm" pt={4} truncate>
        Rollcall {user?.version}
      </Text>
    </AppShell.Section>
  );
}
