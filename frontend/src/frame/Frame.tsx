import { AppShell, Burger, Button, Group, Kbd, Stack } from "@mantine/core";
import { useDisclosure, useHotkeys } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useRef } from "react";
import { Link, Outlet, ScrollRestoration, useLocation } from "react-router";
import logo from "./logo.svg";
import { Navigation } from "./Navigation";
import { OutOfDate } from "./OutOfDate";
import { Palette } from "./Palette";
import { Preferences } from "./Preferences";
import { t } from "./strings";

/** Gives a page the focus unless it has it already, so that Tab does not start in the navigation. */
function useFocusOnArrival() {
  const main = useRef<HTMLElement>(null);
  const { key } = useLocation();
  const shown = useRef(key);
  useEffect(() => {
    if (key !== shown.current && !document.activeElement?.closest("main, [role=dialog]"))
      main.current?.focus({ preventScroll: true });
    shown.current = key;
  }, [key]);
  return main;
}

export function Frame() {
  const [menuOpen, menu] = useDisclosure();
  const [paletteOpen, palette] = useDisclosure();
  useHotkeys([["mod+K", palette.open]], [], true);
  const main = useFocusOnArrival();
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 208, breakpoint: "sm", collapsed: { mobile: !menuOpen } }}
      padding={{ base: "sm", sm: "lg" }}
      transitionDuration={0}
    >
      <AppShell.Header>
        <button type="button" className="skip-link" onClick={() => main.current?.focus()}>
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
        <Navigation onLeave={menu.close} />
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1} className="main">
        <Stack maw={1400} mx="auto">
          <OutOfDate />
          <Outlet />
        </Stack>
      </AppShell.Main>
      {paletteOpen && <Palette onClose={palette.close} />}
      <ScrollRestoration getKey={(location) => location.pathname} />
    </AppShell>
  );
}
