import { type BrowserContext, test as base, expect } from "@playwright/test";
import { type Installation, Site } from "./site";

interface Fixtures {
  installation: Installation;
  /** Flags of `rollcall serve`, with spaces between them. */
  flags: string;
  /** Whether the browser starts with the admin's session. */
  loggedIn: boolean;
  site: Site;
}

/** Collects what no page may do: throw, break the content security policy, or ask another host. */
function watchForFaults(context: BrowserContext) {
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
  });
  context.on("request", (request) => {
    if (!/^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(request.url())) faults.push(`asked ${request.url()}`);
  });
  return faults;
}

export const test = base.extend<Fixtures>({
  installation: ["embedded", { option: true }],
  flags: ["", { option: true }],
  loggedIn: [true, { option: true }],
  site: async ({ installation, flags }, use, info) => {
    const site = new Site(info.title);
    await site.install(installation, flags.match(/\S+/g) ?? []);
    await use(site);
    await site.close(info.status !== info.expectedStatus);
  },
  baseURL: ({ site }, use) => use(site.url),
  context: async ({ context, site, loggedIn }, use) => {
    const faults = watchForFaults(context);
    if (loggedIn) {
      const data = { username: "admin", password: site.password };
      await expect(await context.request.post("/api/v1/session", { data })).toBeOK();
    }
    await use(context);
    expect(faults).toEqual([]);
  },
});
