import type { ComponentType } from "react";
import { createBrowserRouter, type RouteObject } from "react-router";
import { language } from "@/lib/i18n";
import { useSignal } from "@/lib/signal";
import { Crashed, NotFound } from "./DeadEnds";
import { Frame } from "./Frame";
import { type Page, pages, scopePages } from "./pages";

/**
 * Strings are looked up while rendering, and the router does not render its views again by itself. This does so
 * for a new language, and keeps their state.
 */
function translated(View: ComponentType): ComponentType {
  return function Translated() {
    useSignal(language);
    return <View />;
  };
}

const route = ({ path, load }: Page): RouteObject => ({
  path,
  lazy: async () => ({ Component: translated((await load()).default) }),
});

const scopeRoute: RouteObject = {
  path: "scopes/:app/:version/:env",
  lazy: async () => ({ Component: translated((await import("./ScopeFrame")).ScopeFrame) }),
  children: scopePages.map(route),
};

export const router = createBrowserRouter(
  [
    {
      Component: translated(Frame),
      HydrateFallback: () => null,
      children: [
        {
          ErrorBoundary: translated(Crashed),
          children: [...pages.map(route), scopeRoute, { path: "*", Component: translated(NotFound) }],
        },
      ],
    },
  ],
  { basename: new URL(document.baseURI).pathname.replace(/(.)\/$/, "$1") },
);
