import { createBrowserRouter, type RouteObject } from "react-router";
import { Crashed, NotFound } from "./DeadEnds";
import { Frame } from "./Frame";
import { type Page, pages, scopePages } from "./pages";

const route = ({ path, load }: Page): RouteObject => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
});

const scopeRoute: RouteObject = {
  path: "scopes/:app/:version/:env",
  lazy: async () => ({ Component: (await import("./ScopeFrame")).ScopeFrame }),
  children: scopePages.map(route),
};

export const router = createBrowserRouter(
  [
    {
      Component: Frame,
      HydrateFallback: () => null,
      children: [
        { ErrorBoundary: Crashed, children: [...pages.map(route), scopeRoute, { path: "*", Component: NotFound }] },
      ],
    },
  ],
  { basename: new URL(document.baseURI).pathname.replace(/(.)\/$/, "$1") },
);
