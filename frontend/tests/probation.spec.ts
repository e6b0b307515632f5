// A bad release stops itself, and the console says so.
import { writeFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import type { Progress } from "../src/api/schema";
import type { Site } from "./support/site";
import * as steps from "./support/steps";
import { button, dialog, draftMax, field, heading, limits, link, look, row, section, shop } from "./support/steps";
import { test } from "./support/test";

const tooMany = "pool.max is 500, but the database allows 100";
const allWell = "Nothing is wrong";

const release = (page: Page, revision: number) => page.getByRole("article", { name: `${shop} r${revision}` });

async function startShop(site: Site, instances: number) {
  await site.publish(shop, limits, "pool.max=5\n");
  await site.startFleet(shop, instances);
}

test("a release that the server undoes shows on the roll call, in the history and at home", async ({ page, site }) => {
  await startShop(site, 2);
  await draftMax(page, "500");
  await expect(field(page, "All at once")).toBeChecked();
  await expect(page.getByText("the server watches it for 10 min and undoes it if it fails")).toBeVisible();
  await steps.publish(page, "Far more connections");
  await expect(heading(page, "r2 failed and was undone")).toBeVisible();
  await expect(section(page, "Why it was rejected")).toContainText(tooMany);
  await expect(section(page, "Probation")).toContainText(/took its changes back in r3.*that failed: instances/);
  await expect(page.getByRole("img", { name: "The fleet: 2 on the stable release" })).toBeVisible();
  await look(page, "1 undone");

  await link(page, "Go to the newest").click();
  await expect(page.getByText("r2 was undone", { exact: true })).toBeVisible();
  await expect(link(page, "Roll back…")).toHaveCount(0);
  await look(page, "2 the undo");

  await link(page, "Home").click();
  await expect(section(page, "Undone in the last day")).toContainText(/undone by r3.*pool\.max is 500/);
  await expect(page.getByText(allWell)).toHaveCount(0);
  await look(page, "3 home");

  await page.goto(`/scopes/${shop}/history`);
  await expect(release(page, 3)).toContainText(/automatic undo of r2.*pool\.max is 500/);
  await expect(link(release(page, 2), "undone by r3")).toHaveAttribute("href", /diff\?to=3$/);
  await look(page, "4 history");
  await link(page, "Restore r2…").click();
  await expect(page.getByText("r2 failed its probation.")).toBeVisible();
});

test("a failed emergency raises an alarm, which is rolled back from the home page", async ({ page, site }) => {
  await startShop(site, 3);
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  await site.run("plan", "set", "prod", "--stages", "1,100%");
  await draftMax(page, "500");
  await expect(field(page, /^Default plan of prod/)).toBeChecked();
  await field(page, "Emergency: skip the review").check();
  await page.getByLabel("Why it cannot wait").fill("The sale has begun");
  await expect(field(page, "All at once")).toBeChecked();
  await expect(page.getByText("The server never undoes an emergency publish.")).toBeVisible();
  await steps.publish(page, "Far more connections");
  await expect(page.getByRole("alert")).toContainText(/Alarm: r2 has failed.*never undoes an emergency/);
  await look(page, "1 alarm");

  await link(page, "Home").click();
  await expect(page.getByRole("alert")).toContainText(tooMany);
  await look(page, "2 home");
  await button(page, "Roll back").click();
  await expect(dialog(page)).toContainText(/the entries of r1.*This reaches 3 live instances/);
  await page.getByText(`What changes in ${limits}`).click();
  await expect(steps.editor(page, `${limits}, before`)).toContainText("pool.max=500");
  await field(page, "Emergency: skip the review").check();
  await page.getByLabel("Why it cannot wait").fill("It made things worse");
  await look(page, "3 roll back");
  await steps.submit(page, "Roll back");
  await steps.expectAllApplied(page, 3);
  expect(await site.run("get", shop, limits)).toBe("pool.max=5\n");
  await link(page, "Home").click();
  await expect(page.getByText(allWell)).toBeVisible();
});

test("an alarm's rollback restores a secret only when asked to", async ({ page, site }) => {
  await site.run("publish", shop, "--secret", "db.password=old-sesame", "--create");
  await site.publish(shop, limits, `pool.max=5\npassword=\${rollcall:db.password}\n`);
  const folder = await site.startAgent(shop, "--check", `grep -q old-sesame ${limits}`);
  await site.expectApplied(shop, 1);
  await site.run("publish", shop, "--secret", "db.password=new-sesame");
  await page.goto("/");
  await button(page, "Roll back").click();
  await expect(dialog(page)).toContainText(/The old secret may have leaked.*cannot be rolled back without/);
  await expect(button(dialog(page), "Roll back")).toBeDisabled();
  await field(page, "Restore the old secrets too").check();
  await expect(dialog(page)).toContainText("the entries of r2");
  await look(page, "secret");
  await steps.submit(page, "Roll back");
  await steps.expectAllApplied(page, 1);
  await folder.expectFile(limits, "pool.max=5\npassword=old-sesame\n");

  // A secret that has changed together with something else needs a choice.
  await site.run("publish", shop, "--secret", "db.password=third-sesame", "--item", "db.user=third");
  await page.goto("/");
  // The alarm of r3 may show for another second.
  await button(page.getByRole("alert").filter({ hasText: "r5 has failed" }), "Roll back").click();
  await expect(dialog(page)).toContainText(/What becomes of them.*item:db.password.*item:db.user/);
  await expect(button(dialog(page), "Roll back")).toBeDisabled();
  await look(page, "choice");
  await field(page, "Restore the old secrets too").check();
  await expect(dialog(page)).toContainText(/What changes in .*db.password, db.user/);
  await page.goto(`/scopes/${shop}/rollback?revision=4`);
  await look(page, "choice on the page");
  await field(page, "Keep the current secrets").click();
  await button(page, "Roll prod back to r4").waitFor();
  await expect(page.getByText(/current.*: db.password/)).toBeVisible();
});

test("production starts out in stages, but a kill switch goes at once and stays", async ({ page, site }) => {
  await startShop(site, 4);
  const killSwitch = field(page, "Do not undo this by itself");
  await draftMax(page, "500");
  await expect(field(page, "In stages")).toBeChecked();
  await expect(field(page, "Stages")).toHaveValue("1, 50%, 100%");
  await expect(field(page, "Bake each stage (seconds)")).toHaveValue("60");
  await look(page, "1 stages");
  await killSwitch.check();
  await expect(field(page, "All at once")).toBeChecked();
  await expect(page.getByText("undoing is switched off")).toBeVisible();
  await look(page, "2 kill switch");

  // What the user has chosen stays.
  await field(page, "In stages").check();
  await killSwitch.uncheck();
  await killSwitch.check();
  await expect(field(page, "In stages")).toBeChecked();
  await field(page, "All at once").check();
  await steps.publish(page, "Stop the checkout");
  await expect(heading(page, "0 of 4 applied, 4 rejected")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("undoing is switched off");
  await button(page, "Keep").click();
  await steps.submit(page, "Keep");
  await expect(section(page, "Probation")).toContainText("admin chose to keep it");
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(await site.run("get", shop, limits)).toBe("pool.max=500\n");
});

test("an instance that cannot go back after an abort is not on the stable release", async ({ page, site }, info) => {
  const migrated = info.outputPath("migrated");
  await startShop(site, 1);
  await site.startAgent(shop, "--instance", "canary", "--check", `[ ! -e '${migrated}' ]`);
  await site.expectApplied(shop, 2);
  await site.run("set", shop, limits, "pool.max", "9", "--stages", "id:canary,100%", "--bake", "10m");
  await page.goto(`/scopes/${shop}/rollcall`);
  await expect(heading(page, "1 of 2 applied")).toBeVisible();
  await writeFile(migrated, "");
  await button(page, "Abort").click();
  await steps.submit(page, "Abort");
  await expect(row(page, "canary")).toContainText("rejected");
  await expect(page.getByRole("img", { name: "The fleet: 1 not gone back, 1 on the stable release" })).toBeVisible();
  await expect(page.getByRole("status").filter({ hasText: "1 instance has not gone back" })).toContainText("canary");
  await look(page, "stranded");
});

test("a canary that crashes is listed as crashed, on the roll call and at home", async ({ page, site }) => {
  await startShop(site, 2);
  await site.run("set", shop, limits, "pool.max", "9", "--stages", "id:web-01,100%", "--bake", "10m");
  await page.goto(`/scopes/${shop}/rollcall`);
  await expect(heading(page, "1 of 2 applied")).toBeVisible();
  await site.crash("web-01", "the pool is exhausted");
  await expect(section(page, "Who failed")).toContainText(/crashed web-01.*the pool is exhausted/);
  await expect(section(page, "Why it was rejected")).toHaveCount(0);
  await look(page, "1 crashed");

  await link(page, "Home").click();
  await expect(section(page, "Needs attention")).toContainText("1 failed exit");
  await look(page, "2 home");
  await link(page, "1 crashed").click();
  await expect(row(page, "web-")).toHaveText([/web-01.*crashed.*1 failed exit/]);
  await link(section(page, "Instances"), "web-01").click();
  await expect(dialog(page)).toContainText(/The last was on r2.*the pool is exhausted/);
  await expect(dialog(page)).not.toContainText("stopped cleanly");
  await look(page, "3 instance");
});

test("a parent's publish says that a child in a rollout catches up, which is no trouble", async ({ page, site }) => {
  await site.publish("shared/prod", "db.properties", "host=db\n");
  await site.publish(shop, limits, "pool.max=5\n", "--extends", "shared/prod");
  await site.startFleet(shop, 2);
  await site.run("set", shop, limits, "pool.max", "9", "--stages", "1,100%", "--bake", "10m");
  await page.goto("/scopes/shared/default/prod?file=db.properties&view=keys");
  await steps.setKey(page, "host", "db2");
  await steps.openReview(page);
  await field(page, "Emergency: end the rollouts in its way").check();
  await expect(page.getByText(`This ends the rollout of ${shop} r2.`)).toBeVisible();
  await field(page, "Not needed").check();
  await expect(page.getByText(`${shop} is in a rollout, and takes this change when that ends.`)).toBeVisible();
  await look(page, "1 preview");
  await steps.publish(page, "A new database");
  await link(page, "Home").click();
  await expect(section(page, "Under way")).toContainText("catches up with a parent after its rollout");
  await expect(page.getByText(allWell)).toBeVisible();
  await look(page, "2 home");
});

test.describe(() => {
  test.use({ flags: "--heartbeat 1s", colorScheme: "dark" });

  test("a verdict shows its figures and its charts, in both languages", async ({ page, site }) => {
    await startShop(site, 4);
    await site.run("set", shop, limits, "pool.max", "6");
    await site.expectApplied(shop, 4);
    // Only now, so that r2 has no past to be compared with.
    await site.startTraffic();
    await page.goto(`/scopes/${shop}/rollcall`);
    await expect(section(page, "Verdict")).toContainText("too little data");
    await look(page, "0 too little data");
    const served = async () => (await site.api<Progress>("GET", `scopes/${shop}/progress`)).verdict?.new.requests;
    await expect.poll(served, { message: "requests to compare with", timeout: 60_000 }).toBeGreaterThan(4000);

    await page.goto("/");
    await link(section(page, "On probation"), `${shop} r2`).waitFor();
    await look(page, "0 home");
    await page.goBack();
    await site.run("set", shop, limits, "pool.max", "1", "--stages", "50%,100%", "--bake", "10m");
    await expect(heading(page, "r3 turned back")).toBeVisible({ timeout: 60_000 });
    await expect(section(page, "Verdict")).toContainText(/worse failures [1-5]\d\.\d% against \d\.\d%/);
    for (const name of ["Failure rate", "Mean latency"]) {
      const lines = page.getByRole("img", { name }).locator("path[d*=L]");
      await expect(lines, `the lines of "${name}"`).toHaveCount(2);
    }
    await look(page, "1 verdict");
    await page.evaluate(() => localStorage.setItem("rollcall.language", "zh-CN"));
    await page.setViewportSize(steps.phone);
    await page.reload();
    await expect(section(page, "指标判定")).toContainText(/变差 失败率 [1-5]\d\.\d%，对照 \d\.\d%/);
    await look(page, "2 in Chinese");
  });
});
