import { expect } from "@playwright/test";
import type { Site } from "./support/site";
import * as steps from "./support/steps";
import { button, dialog, field, glance, limits, link, look, row, section, shop, submit } from "./support/steps";
import { test } from "./support/test";

const east = "zone=east";
const maxFor = (selector: string, value: string) => ({
  name: limits,
  for: selector,
  edits: [{ key: "pool.max", value }],
});
const change = (site: Site, scope: string, ...changes: object[]) =>
  site.api("POST", `scopes/${scope}/releases`, { changes, create: true });

/** An agent in each of two zones. */
async function startZones(site: Site, eastId = "web-e") {
  const inEast = await site.startAgent(shop, "--instance", eastId, "--label", east);
  const inWest = await site.startAgent(shop, "--instance", "web-w", "--label", "zone=west");
  await site.expectApplied(shop, 2);
  return { inEast, inWest };
}

test("overrides are added, changed, settled and dropped in the draft", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\npool.min=1\n");
  await change(site, shop, { kind: "file", name: "motd.txt", text: "hello\n" });
  const { inEast, inWest } = await startZones(site);

  await page.goto(`/scopes/${shop}?file=${limits}&view=keys`);
  await button(page, "Override pool.max for some instances").click();
  await field(dialog(page), "For the instances that match").fill(east);
  await expect(dialog(page)).toContainText("It matches 1 live instance of this scope: web-e");
  await expect(dialog(page)).toContainText("keeps no secret from a holder of the scope’s token");
  await field(dialog(page), "Value").fill("20");
  await look(page, "1 add");
  await submit(page, "Add to draft");
  await expect(row(page, `for ${east}`)).toContainText(/1 live instance20set here.*added in your draft/);
  await look(page, "2 keys");
  await link(page, /^motd\.txt/).click();
  await expect(steps.heading(page, "motd.txt")).toBeVisible();
  await button(page, "Override for some instances…").click();
  await field(dialog(page), "For the instances that match").fill(east);
  await steps.editor(page, "motd.txt").and(dialog(page).getByRole("textbox")).fill("east\n");
  await submit(page, "Add to draft");
  await expect(row(page, "a whole file")).toContainText("for zone=east");
  await glance(page, "3 whole file");

  await steps.openReview(page);
  await expect(page.getByRole("group", { name: `${limits} (for ${east})` }).first()).toContainText("override added");
  await expect(page.getByText("This reaches 1 live instance. 1 more gets the same as before.")).toBeVisible();
  await field(page, "In stages").check();
  await expect(row(page, "web-e")).toContainText("1 / 1");
  await glance(page, "4 preview");
  await field(page, "All at once").check();
  await steps.publish(page, "The east differs");
  await inEast.expectFile(limits, "pool.max=20\npool.min=1\n");
  await inEast.expectFile("motd.txt", "east\n");
  await inWest.expectFile(limits, "pool.max=5\npool.min=1\n");

  await link(row(page, "web-e"), `for ${east}`).click();
  await button(page, `Change pool.max for ${east}`).click();
  await field(dialog(page), "Value").fill("21");
  await submit(page, "Add to draft");
  await link(page, `Open the override of ${limits} for ${east}`).click();
  await steps.retype(page, "pool.max=21", "pool.max=22");
  await steps.choose(page, "As delivered");
  await expect(page.locator(".cm-content")).toHaveText("pool.max=22pool.min=1");
  await glance(page, "5 own text");
  await change(site, shop, maxFor(east, "30"));
  await steps.openReview(page);
  await button(section(page, `Conflict in ${limits} (for ${east})`), "Keep my values").click();
  await steps.publish(page, "Mine");
  await inEast.expectFile(limits, "pool.max=22\npool.min=1\n");

  await page.goto(`/scopes/${shop}?file=motd.txt`);
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Delete…" }).click();
  await expect(dialog(page)).toContainText(`dropped with it: motd.txt (for ${east})`);
  await submit(page, "Delete");
  await expect(link(page, "Review 2 changes")).toBeVisible();
  await button(page, "Discard change").click();
  await submit(page, "Discard");
  await expect(link(page, /^Review/)).toHaveCount(0);

  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Rename…" }).click();
  await field(dialog(page), "New name").fill("hello.txt");
  await submit(page, "Add to draft");
  await button(page, "Discard change").click();
  await expect(dialog(page)).toContainText(`discarded too: hello.txt (for ${east})`);
  await submit(page, "Discard");
  await expect(link(page, /^Review/)).toHaveCount(0);

  await link(page, "Instance overrides").click();
  await button(page, "Drop all…").click();
  await submit(page, "Drop");
  await expect(row(page, "dropped in your draft")).toHaveCount(2);
  await button(page, `Keep the override of motd.txt for ${east}`).click();
  await expect(row(page, "dropped in your draft")).toHaveCount(1);
  await glance(page, "6 list");
  await steps.openReview(page);
  await steps.publish(page, "No file is lost, so nothing asks");
  await inEast.expectFile(limits, "pool.max=5\npool.min=1\n");
});

test("a drawer says what an instance gets, and overrides it for an hour", async ({ page, site }) => {
  await site.run(
    "publish",
    "shared/1.0/prod",
    "--item",
    "db.host=main",
    "--secret",
    "db.password=opensesame",
    "--create",
  );
  await change(site, "shared/1.0/prod", { name: "db.host", for: east, text: "db-east" });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a reference to an item
  await site.publish(shop, limits, "pool.max=5\nhost=${rollcall:db.host}\n", "--extends", "shared/1.0/prod");
  await change(site, shop, { name: "db.password", for: east, text: "eastern" });
  const { inEast, inWest } = await startZones(site, "web+e");
  await page.goto(`/scopes/${shop}?file=${limits}&view=keys`);
  await steps.setKey(page, "pool.max", "6");

  await link(page, "Roll call").click();
  await link(row(page, "web+e"), "web+e").click();
  await expect(row(dialog(page), "db-east")).toContainText(`through the item db.host of shared/1.0/prod for ${east}`);
  await expect(dialog(page)).not.toContainText("eastern");
  await button(dialog(page), "Reveal").click();
  await expect(dialog(page)).toContainText("eastern");
  await look(page, "1 drawer");
  await link(dialog(page), "Override for this instance…").click();
  await expect(page.getByText("A selector cannot name this id")).toBeVisible();
  await expect(field(page, "addr:127.0.0.1")).toBeChecked();

  await page.goto(`/scopes/${shop}/rollcall?instance=web-w`);
  await link(dialog(page), "Override for this instance…").click();
  await page.getByRole("combobox", { name: "Key" }).fill("pool.max");
  await expect(field(page, "Value")).toHaveValue("5");
  await field(page, "Value").fill("50");
  await button(page, "Preview").click();
  await expect(page.getByText("This reaches 1 live instance.")).toBeVisible();
  await glance(page, "2 for one instance");
  await steps.publish(page, "Debugging");
  await inWest.expectFile(limits, "pool.max=50\nhost=main\n");
  await inEast.expectFile(limits, "pool.max=5\nhost=db-east\n");
  await expect(link(page, "Review 1 change")).toBeVisible();
  await expect(row(page, "web-w").filter({ hasText: "applied" })).toContainText("for id:web-w");
  await glance(page, "3 roll call");
  await link(page, "Instance overrides").click();
  await expect(section(page, "For id:web-w")).toContainText(/expires in (1 hour|60 minutes)/);
  await expect(row(page, "db-east")).toContainText("set in shared/1.0/prod");
  await glance(page, "4 list");

  // A name that stands for no entry of the scope's own leads to what such an instance gets.
  await page.goto(`/scopes/${shop}?file=${encodeURIComponent(`${limits}@{${east}}@{id:web-w}`)}`);
  await expect(page.getByRole("table", { name: limits })).toContainText(/pool\.max50.*hostdb-east/);
  await glance(page, "5 combination");
});

test("an override is found, missed, flagged when idle, and promoted only by hand", async ({ page, site, request }) => {
  const staging = "shop/1.0/staging";
  await site.publish(shop, limits, "pool.max=5\n");
  await site.publish(staging, limits, "pool.max=6\n");
  await change(site, staging, maxFor(east, "777"));

  await page.goto(`/scopes/${shop}/compare?with=${staging}`);
  await button(page, "Pick all but secrets, deletions and instance overrides").click();
  await expect(button(page, "Promote 1 change to prod…")).toBeVisible();
  await row(page, `for ${east}`).getByRole("checkbox").check();
  await glance(page, "1 compare");
  await button(page, "Promote 2 changes to prod…").click();
  await steps.publish(page, "With the east");

  await page.goto(`/search?q=777&scope=${shop}`);
  await link(page, `${limits}:1 (for ${east})`).click();
  await expect(steps.editor(page, `${limits} (for ${east})`)).toHaveText("pool.max=777");

  const terms = { name: "web", role: "client", scopes: [shop] };
  const { secret } = await site.api<{ secret: string }>("POST", "tokens", terms);
  const headers = { Authorization: `Bearer ${secret}` };
  await expect(await request.get("/spring/shop/prod/1.0", { headers })).toBeOK();
  await link(page, "Roll call").click();
  await expect(page.getByText("1 instance may lack overrides")).toBeVisible();
  await link(page, "Show which").click();
  await expect(field(page, "State")).toHaveValue("misses-overrides");
  await expect(row(page, "misses overrides")).toContainText("Its labels were not known when it fetched");
  await glance(page, "2 missing");

  // A week cannot be waited for.
  await page.route("**/api/**/overrides?*", async (route) => {
    const list: { overrides: object[] } = await (await route.fetch()).json();
    await route.fulfill({ json: { ...list, overrides: list.overrides.map((one) => ({ ...one, idle: true })) } });
  });
  await page.goto(`/scopes/${shop}?file=${limits}&view=keys`);
  await expect(row(page, `for ${east}`)).toContainText("matched nobody for a week");
  await link(page, "Instance overrides").click();
  await expect(section(page, `For ${east}`)).toContainText("matched nobody for a week");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("dropping the last item of an overridden list leaves no empty list", async ({ page, site }) => {
  const lists = [
    { name: "a.yaml", key: "hosts[0]", common: "hosts: [a]\nx: 1\n", own: "hosts: [b]\nx: 2\n" },
    { name: "b.properties", key: "peers[0]", common: "peers[0]=a\nx=1\n", own: "peers[0]=b\nx=2\n" },
  ];
  const changes = lists.flatMap(({ name, common, own }) => [
    { kind: "file", name, text: common },
    { kind: "file", name, text: own, for: east },
  ]);
  await change(site, shop, ...changes);
  const inEast = await site.startAgent(shop, "--label", east);

  await page.goto(`/scopes/${shop}/overrides`);
  for (const { key } of lists) {
    await button(row(page, key), /^Drop/).click();
    await submit(page, "Drop");
    await expect(row(page, key)).toHaveCount(0);
  }
  await steps.openReview(page);
  await steps.publish(page, "The common lists again");
  await inEast.expectFile("a.yaml", "hosts: [a]\nx: 2\n");
  await inEast.expectFile("b.properties", "peers[0]=a\nx=2\n");
});
