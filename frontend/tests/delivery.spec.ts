import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, draftMax, field, heading, limits, link, look, section, shop } from "./support/steps";
import { test } from "./support/test";

test("a release follows its env's default plan, and is paused, resumed and aborted", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await site.startFleet(shop, 4);
  await page.goto("/plans");
  await button(page, "Set a default plan").click();
  await page.getByRole("combobox", { name: "Env" }).fill("prod");
  await field(page, "Stages").fill("zone=a, 100%");
  await field(page, "Bake each stage (seconds)").fill("600");
  await look(page, "1 plan");
  await button(page, "Save").click();
  await expect(page.getByText("zone=a → 100% · bakes 10 min")).toBeVisible();

  await draftMax(page, "9");
  await expect(steps.row(page, "zone=a")).toContainText(/web-01, web-04|web-04, web-01/);
  await steps.publish(page, "Nine");
  await expect(heading(page, "2 of 4 applied")).toBeVisible();
  await button(page, "Pause").click();
  await expect(section(page, "Rollout")).toContainText("paused at stage 1 of 2");
  await button(page, "Resume").click();
  await expect(section(page, "Rollout")).toContainText("The bake ends");
  await button(page, "Abort").click();
  await expect(dialog(page)).toContainText("The 2 instances that were offered it return");
  await field(page, "Reason, for the history").fill("Latency rose");
  await look(page, "2 abort");
  await steps.submit(page, "Abort");
  await expect(heading(page, "r2 turned back")).toBeVisible();
  await expect(page.getByRole("article")).toContainText("Latency rose");
});

test("a rollback during a rollout previews what its instances lose, as text and by key", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await site.startFleet(shop, 2);
  await site.run("set", shop, limits, "pool.max", "9", "--stages", "1,100%", "--bake", "10m");
  await page.goto("/");
  await link(page, "Roll back…").click();
  const canaries = section(page, "What changes for the instances that run r2");
  await expect(steps.editor(page, `${limits}, before`)).toContainText("pool.max=9");
  await steps.choose(canaries, "By key");
  await expect(page).toHaveURL(/diff=keys/);
  await page.reload();
  await expect(steps.row(canaries, "pool.max")).toHaveText(/9\s*5/);
  await look(page, "preview");
  await button(page, "Roll prod back to r1").click();
  await expect(heading(page, /^2 of 2 applied/)).toBeVisible();
});

test("a publish is scheduled and cancelled, a temporary change reverts, and drift shows", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  const folder = await site.startAgent(shop, "--instance", "sidecar");
  await draftMax(page, "7");
  await field(page, "At a set time").check();
  await page.getByLabel("Publish at").fill(`${new Date().getFullYear() + 2}-01-01T03:00`);
  await field(page, "Do not undo this by itself").check();
  await button(page, "Schedule for prod").click();
  await expect(section(page, "Scheduled")).toContainText("never undone");
  await button(section(page, "Scheduled"), "Do not publish").click();
  await steps.submit(page, "Do not publish");
  await expect(section(page, "Scheduled")).toHaveCount(0);

  await draftMax(page, "8");
  await field(page, "Now, and revert by itself").check();
  await field(page, "Revert after (minutes)").fill("0.05");
  await steps.publish(page, "For a moment");
  await expect(heading(page, "A later release has replaced r2")).toBeVisible();
  await link(page, "Go to the newest").click();
  await steps.expectAllApplied(page, 1);
  await folder.expectFile(limits, "pool.max=5\n");

  await writeFile(join(folder.path, limits), "edited by hand\n");
  await link(page, "sidecar").click();
  await expect(dialog(page)).toContainText(/It differs locally.*limits\.properties/);
  await look(page, "drift");
});

test("a revert that a rollout holds up needs attention until the rollout ends", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  async function publish(name: string, terms: object) {
    const request = { changes: [{ kind: "item", name, text: "on" }], ...terms };
    const outcome = await site.api<{ scopes: { revision: number }[] }>("POST", `scopes/${shop}/releases`, request);
    return outcome.scopes[0].revision;
  }
  // The rollout must start before the revert. A machine too slow for that gets more time.
  for (let seconds = 1; ; seconds *= 2) {
    const temporary = await publish("debug", { revertAfterSeconds: seconds });
    const staged = await publish("checkout", { plan: { stages: ["1", "100%"] } });
    if (staged === temporary + 1) break;
    await site.api("POST", `scopes/${shop}/rollout`, { action: "abort" });
  }
  await page.goto("/");
  await expect(section(page, "Needs attention")).toContainText(/revert is overdue.*debug.*rollout/);
  await look(page, "overdue");
  await link(page, "Open the rollout").click();
  await expect(heading(page, "No instance is listening")).toBeVisible();
  await expect(section(page, "Scheduled")).toContainText("revert is overdue");
  await button(page, "Abort").click();
  await steps.submit(page, "Abort");
  await expect(section(page, "Scheduled")).toHaveCount(0);
});

test("a scope is copied, extends another, overrides a key, and is archived", async ({ page, site }) => {
  const motd = `Ask \${rollcall:team}\n`;
  await site.publish("shared/prod", "db.properties", "host=db\npool=5\n");
  await site.publish("shared/prod", "motd.txt", motd, "--item", "team=ops");
  await site.publish(shop, limits, "pool.max=5\n");
  await page.goto(`/scopes/${shop}/settings`);
  await link(page, "Copy…").click();
  await page.getByRole("combobox", { name: "Version" }).fill("2.0");
  await button(page, "Create").click();
  await expect(heading(page, "shop/2.0/prod")).toBeVisible();
  await link(page, "Settings").click();
  await link(page, "Change parents…").click();
  await page.getByRole("combobox", { name: "Add a parent" }).click();
  await page.getByRole("option", { name: "shared/default/prod" }).click();
  await steps.publish(page, "Share the database");

  await link(page, "Entries").click();
  await link(page, /^db\.properties/).click();
  await steps.choose(page, "Keys");
  await steps.setKey(page, "pool", "9");
  await expect(steps.row(page, "host")).toContainText("shared/default/prod");
  await look(page, "origins");
  await link(page, /^motd\.txt/).click();
  await button(page, "Override here").click();
  await expect(steps.editor(page, "motd.txt")).toContainText(motd.trim());
  await steps.openReview(page);
  await steps.publish(page, "A larger pool");
  expect(await site.run("get", "shop/2.0/prod", "db.properties")).toBe("host=db\npool=9\n");
  expect(await site.run("get", "shop/2.0/prod", "motd.txt", "--own")).toBe(motd);

  await link(page, "Settings").click();
  await button(page, "Archive…").click();
  await steps.submit(page, "Archive");
  await expect(page.getByText("This scope is archived")).toBeVisible();
});

test("the Connect page offers the manual's recipe for Spring Boot", async ({ page, site }) => {
  const manual = readFileSync(new URL("../../docs/jvm.md", import.meta.url), "utf8");
  await site.publish("shop/prod", "application.yml", "pool: 5\n");
  await page.goto("/scopes/shop/default/prod/connect");
  await steps.choose(page, "Spring Boot");
  const service = await steps.snippet(page, "Service command"); // first, since only this tab has one
  const agent = await steps.snippet(page, "Agent command");
  for (const command of [agent.slice(agent.indexOf("rollcall-agent")), service]) {
    expect(manual).toContain(`sh\n${command}\n\`\`\``);
  }
  await look(page, "1 recipe");
  await page.setViewportSize({ width: 375, height: 700 });
  await look(page, "2 narrow");
});

test("a Spring client shows as having fetched, and as outdated after the next release", async ({ page, site }) => {
  await site.publish("shop/prod", "application.yml", "pool: 5\n");
  await page.goto("/scopes/shop/default/prod/connect");
  await button(page, "Create a token").click();
  await expect(page.getByText("is in the command below")).toBeVisible();
  await steps.choose(page, "Other clients");
  const token = (await steps.snippet(page, "disconf")).split("/").at(-1);
  const refresh = () =>
    fetch(new URL("/spring/shop/prod", page.url()), { headers: { Authorization: `Bearer ${token}` } });
  expect((await refresh()).status).toBe(200);
  await site.publish("shop/prod", "application.yml", "pool: 6\n");
  await link(page, "Roll call").click();
  await expect(page.getByText("No instance is listening, 1 outdated")).toBeVisible();
  await expect(steps.row(page, "127.0.0.1/shop")).toContainText(/fetched.*outdated.*r1 → r2.*spring/);
  await look(page, "1 outdated");
  await link(section(page, "Instances"), "127.0.0.1/shop").click();
  await expect(dialog(page)).toContainText("It fetched r1 at");

  await site.publish("shop/prod", "application.yml", "spring.config.import: typo.yml\n");
  expect((await refresh()).status).toBe(500);
  await expect(dialog(page)).toContainText("It asked for r3, and got an error");
  await look(page, "2 failed");
});

test.describe(() => {
  test.use({ installation: "production" });

  test("an Apollo client shows as having fetched, and a disconf client with the keys that differ", async ({
    page,
    site,
  }) => {
    await site.publish("shop/prod", "application.properties", "pool.max=5\n");
    await page.goto("/scopes/shop/default/prod/connect");
    await button(page, "Create a token").click();
    await expect(page.getByText("is in the command below")).toBeVisible();
    await steps.choose(page, "Other clients");
    await look(page, "1 addresses");
    expect(await steps.snippet(page, "Nacos")).toMatch(/namespace=prod\n.*group=shop\n.*\n.*password=rc_/);
    const apollo = await fetch(`${await steps.snippet(page, "Apollo")}/configs/shop/default/application?ip=10.1.2.3`);
    expect(await apollo.json()).toMatchObject({ configurations: { "pool.max": "5" } });
    const disconf = await fetch(
      `${await steps.snippet(page, "disconf")}/api/config/file?app=shop&version=default&env=prod&key=application.properties&type=0`,
    );
    expect(await disconf.text()).toBe("pool.max=5\n");
    await site.holdZnode("/shop_default_prod/file/application.properties/java-1_8080_x", '{"pool.max":"stale-value"}');

    await link(page, "Roll call").click();
    await expect(heading(page, "0 of 2 applied, 1 fetched")).toBeVisible();
    await expect(steps.row(page, "10.1.2.3")).toContainText(/fetched.*apollo/);
    await expect(steps.row(page, "java-1")).toContainText(/pending.*disconf/);
    await look(page, "2 roll call");
    await link(section(page, "Instances"), "java-1_8080_x").click();
    await expect(dialog(page)).toContainText("application.properties#pool.max");
    await expect(page.locator("body")).not.toContainText("stale-value");
    await look(page, "3 disconf");
  });
});
