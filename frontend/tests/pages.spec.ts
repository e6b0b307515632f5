// Every page, full of markup that a user or an instance has put there.
import { expect, type Page, test as withoutSite } from "@playwright/test";
import { pagePaths } from "../pagePaths";
import type { Site } from "./support/site";
import { limits, look, phone, shop } from "./support/steps";
import { test } from "./support/test";

const markup = "<img src=x id=injected>{{count}}$t(title)";
const file = `${markup}.properties`;
const named = encodeURIComponent(file);
const scope = `scopes/${shop}`;

/** Each address, and whether the markup shows there. */
const addresses: Record<string, boolean> = {
  "": true,
  scopes: false,
  "scopes/new": false,
  import: false,
  changes: true,
  "search?q=injected": true,
  plans: false,
  tokens: false,
  reviews: true,
  "reviews/1": true,
  protection: false,
  people: true,
  "people/users": false,
  "people/groups": false,
  account: false,
  audit: true,
  notifications: false,
  retention: false,
  "nacos-routes?dataId=shop.yaml": false,
  status: false,
  services: false,
  "apps/shop/1.0": true,
  "schemas/shop": true,
  [`${scope}?file=${named}`]: true,
  [`${scope}?file=${named}&view=keys`]: true,
  [`${scope}/secret?file=${named}&key=key`]: true,
  [`${scope}?file=${encodeURIComponent(`${file}@{zone=east}`)}`]: true,
  [`${scope}/overrides`]: true,
  [`${scope}/override-instance?instance=${encodeURIComponent(markup)}`]: true,
  [`${scope}/publish`]: true,
  [`${scope}/rollcall`]: true,
  [`${scope}/rollcall?instance=${encodeURIComponent(markup)}`]: true,
  [`${scope}/history`]: true,
  [`${scope}/schedules/1`]: true,
  [`${scope}/diff?from=1&to=3`]: true,
  [`${scope}/changes?file=${named}`]: true,
  [`${scope}/rollback?revision=1`]: true,
  [`${scope}/compare?with=shop/1.0/staging`]: true,
  [`${scope}/connect`]: false,
  [`${scope}/settings`]: false,
  [`${scope}/purge?file=${named}`]: true,
  [`purge?scope=${shop}`]: false,
  [`${scope}/extend`]: false,
  [`${scope}/import`]: false,
  "scopes/shop/1.0/staging/rollcall": false,
  "scopes/shop/1.0/prdo": false,
  nowhere: false,
};

async function furnish(page: Page, site: Site) {
  await site.run("publish", "shared/prod", "--secret", "db.password=opensesame", "--create");
  await site.publish(shop, limits, "pool.max=5\n", "--extends", "shared/prod");
  await site.publish("shop/1.0/staging", limits, "pool.max=5\n");
  const check = `[ $(ls | wc -l) = 1 ] || { echo '${markup}'; exit 1; }`;
  await site.startAgent(shop, "--instance", markup, "--label", `zone=${markup}`, "--check", check);
  await site.expectApplied(shop, 1);
  // The agent rejects both. They raise an alarm, and stay.
  await site.publish(shop, file, `key=${markup}\n`, "-m", markup, "--probation", "0s");
  await site.run("set", shop, file, markup, markup, "-m", markup, "--probation", "0s");
  await site.api("POST", `${scope}/releases`, {
    changes: [{ name: file, for: "zone=east", edits: [{ key: "key", value: markup }] }],
    probationSeconds: 0,
  });
  await site.run("set", shop, limits, "pool.max", "6", "--at", "1h", "-m", markup);
  await site.run("plan", "set", "staging", "--stages", "1,100%");
  await site.run("set", "shop/1.0/staging", limits, "pool.max", "9");
  await site.api("POST", `${scope}/releases`, {
    changes: [{ kind: "item", name: "rate", text: markup }],
    message: markup,
    review: true,
  });
  await site.api("POST", "reviews/1", { action: "comment", text: markup });
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  await site.api("PUT", "groups/support", { members: ["admin"] });
  await site.api("PUT", "grants", { subject: `sso:${markup}`, role: "editor", scope: "shop/*/*", reveal: true });
  await site.api("PUT", "targets/ops", { kind: "webhook", url: `${site.url}/healthz`, events: ["schedule_failed"] });
  const { csrfToken } = await (await page.request.get("/api/v1/session")).json();
  const put = async (path: string, data: object) =>
    expect(await page.request.put(`/api/v1/${path}`, { data, headers: { "X-CSRF-Token": csrfToken } })).toBeOK();
  await put("apps/shop/schemas", { file, text: "{}" });
  await put(`${scope}/draft`, { changes: [{ kind: "file", name: file, edits: [{ key: "new", value: markup }] }] });
}

/** Goes to an address as Forward would, without loading the console anew. It passes a page that cannot be mistaken. */
async function goWithin(page: Page, address: string) {
  const go = (url: string) =>
    page.evaluate((to) => {
      history.pushState(null, "", to);
      dispatchEvent(new PopStateEvent("popstate"));
    }, url);
  const between = page.getByRole("heading", { name: /No such page|页面不存在/ });
  await go("/between");
  await between.waitFor();
  await go(address);
  if (address !== "/nowhere") await between.waitFor({ state: "detached" });
}

async function visitAll(page: Page, site: Site) {
  test.slow();
  await furnish(page, site);
  await page.goto("/");
  await page.getByRole("main").locator("h1").waitFor();
  for (const [address, showsMarkup] of Object.entries(addresses)) {
    await test.step(`/${address}`, async () => {
      await goWithin(page, `/${address}`);
      await expect(page.getByRole("main").locator("h1, [role=alert]").first()).toBeVisible();
      if (showsMarkup) await expect(page.locator("body")).toContainText(markup);
      await look(page, address.replace(scope, "scope").replace(/%\w\w/g, "").slice(0, 60));
      await expect(page.locator("#injected")).toHaveCount(0);
    });
  }
}

test("light, in English: every page shows markup as text and passes axe", ({ page, site }) => visitAll(page, site));

test.describe(() => {
  test.use({ colorScheme: "dark", locale: "zh-CN", viewport: phone });
  test("dark, in Chinese, on a phone: every page fits and passes axe", async ({ page, site }) => {
    await visitAll(page, site);
    await expect(page.getByRole("heading", { name: "页面不存在" })).toBeVisible();
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
  });
});

withoutSite("no page is left out of those visits", () => {
  const visited = Object.keys(addresses).map((address) => address.replace(/\?.*/, ""));
  for (const path of pagePaths()) {
    expect.soft(visited).toContainEqual(expect.stringMatching(`^${path.replace(/:\w+/g, "[^/]+")}$`));
  }
});

test("the server knows each page, and answers any other address with 404", async ({ page, site }) => {
  for (const address of Object.keys(addresses)) {
    const answer = await fetch(`${site.url}/${address}`);
    expect.soft(answer.status, address).toBe(address === "nowhere" ? 404 : 200);
    expect.soft(answer.headers.get("content-type"), address).toMatch(answer.ok ? /html/ : /json/);
  }
  expect((await page.goto("/nowhere"))?.status()).toBe(404);
  await expect(page.getByRole("heading", { name: "No such page" })).toBeVisible();
});
