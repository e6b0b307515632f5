import { type CSSVariablesResolver, createTheme } from "@mantine/core";
import { t } from "./strings";

const overlay = () => ({
  defaultProps: { closeButtonProps: { "aria-label": t("close") }, transitionProps: { duration: 0 } },
  classNames: { title: "wrap" },
  styles: { title: { fontWeight: 650 } },
});

// Below the input, its open list would cover the error.
const errorAbove = { defaultProps: { inputWrapperOrder: ["label", "description", "error", "input"] } };

export const theme = () =>
  createTheme({
    primaryColor: "indigo",
    primaryShade: 8,
    defaultRadius: "md",
    respectReducedMotion: true,
    cursorType: "pointer",
    fontFamily:
      'Inter, system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
    headings: { fontWeight: "650", sizes: { h1: { fontSize: "1.5rem" }, h2: { fontSize: "1.05rem" } } },
    components: {
      Modal: overlay(),
      Drawer: overlay(),
      NavLink: {
        vars: () => ({
          root: { "--nl-bg": "var(--info-soft)", "--nl-hover": "var(--info-soft)", "--nl-color": "var(--info)" },
        }),
        styles: {
          root: { borderRadius: "var(--mantine-radius-md)" },
          description: { color: "var(--mantine-color-dimmed)", opacity: 1 },
        },
      },
      Menu: { defaultProps: { withInitialFocusPlaceholder: false, transitionProps: { duration: 0 } } },

      // Most fields are required, so it is the optional ones that say so.
      InputWrapper: { defaultProps: { withAsterisk: false } },
      Autocomplete: errorAbove,
      MultiSelect: errorAbove,
      Paper: { defaultProps: { withBorder: true } },
      Table: { defaultProps: { verticalSpacing: "xs" } },
    },
  });

// Mantine's own greys and reds fall short of WCAG's contrast of 4.5 to 1.
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-text": "#1b1f24",
    "--mantine-color-dimmed": "#5a626b",
    "--mantine-color-placeholder": "#6b737c",
    "--mantine-color-error": "#b42318",
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-red-filled-hover": "#b42318",
    "--mantine-color-default-border": "#d9dde3",
  },
  dark: {
    "--mantine-color-text": "#e2e4e8",
    "--mantine-color-dimmed": "#a9aeb6",
    "--mantine-color-placeholder": "#9ca1a9",
    "--mantine-color-anchor": "#9db1ff",
    "--mantine-color-error": "#ffa8a8",
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-red-filled-hover": "#b42318",
  },
});
