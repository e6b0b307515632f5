import { ActionIcon, Button, Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { chooseLanguage, language } from "@/lib/i18n";
import { t } from "./strings";

export function Preferences() {
  const { setColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme() === "dark";
  const other = language.get() === "en" ? "zh-CN" : "en";
  return (
    <Group gap={6} wrap="nowrap">
      <Button variant="default" px="xs" lang={other} onClick={() => chooseLanguage(other)}>
        {other === "en" ? "English" : "中文"}
      </Button>
      <ActionIcon
        variant="default"
        size={36}
        aria-label={t(dark ? "lightTheme" : "darkTheme")}
        onClick={() => setColorScheme(dark ? "light" : "dark")}
      >
        {dark ? <IconSun size={18} /> : <IconMoon size={18} />}
      </ActionIcon>
    </Group>
  );
}
