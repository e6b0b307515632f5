import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, field, limits, link, look, row, section, shop } from "./support/steps";
import { test } from "./support/test";

test("an edit after approval voids it, and nobody approves a diff that changed unseen", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "x=1\n");
  await page.goto(`/scopes/${shop}/settings`);
  await link(page, "Protect…").click();
  await steps.submit(page, "Protect");
  await expect(button(page, "Lift")).toBeVisible();
  const bob = await colleague("bob", "publisher", shop);

  await page.goto(`/scopes/${shop}`);
  await steps.retype(page, "x=1", "x=2");
  await steps.openReview(page);
  await field(page, "In stages").check();
  await field(page, "Now, and revert by itself").check();
  await steps.askForReview(page, "Two");
  await bob.goto(page.url());
  await button(bob, "Approve").click();
  await expect(section(bob, "Discussion")).toContainText("approved");

  await button(page, "Edit as a draft…").click();
  await steps.submit(page, "Edit as a draft");
  await steps.retype(page, "x=2", "x=3");
  await steps.openReview(page);
  await expect(page.getByRole("radio", { name: "Update change request #1" })).toBeChecked();
  await look(page, "amend");
  await button(page, "Update change request #1").click();
  await expect(section(page, "Discussion")).toContainText("no longer counts");
  await expect(button(page, "Publish to prod")).toHaveCount(0);
  for (const kept of ["Two", "1 → 10% → 100%", "30 min"]) await expect(row(page, kept)).toBeVisible();

  // Coming back to a tab reads it again, without the wait for the next poll.
  await bob.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await expect(steps.editor(bob, `${limits}, after`)).toContainText("x=3");
  await expect(button(bob, "Approve")).toBeDisabled();
  await look(bob, "changed");
  await button(bob, "I have looked again").click();
  await expect(button(bob, "Approve")).toBeEnabled();
  await button(bob, "Reject…").click();
  await field(dialog(bob), "Why").fill("Too many");
  await steps.submit(bob, "Reject");
  await expect(section(bob, "Discussion")).toContainText(/rejected.*Too many/);
  expect(await site.run("get", shop, limits)).toBe("x=1\n");
});

test("a change request that is scheduled leads to its schedule, and ends with it", async ({ site, colleague }) => {
  await site.publish(shop, limits, "x=1\n");
  const at = new Date(Date.now() + 3_600_000).toISOString();
  const changes = [{ kind: "file", name: limits, text: "x=2\n" }];
  await site.api("POST", `scopes/${shop}/releases`, { changes, at, review: true });
  const bob = await colleague("bob", "publisher", shop);
  await bob.goto("/reviews/1");
  await button(bob, "Approve").click();
  await button(bob, "Schedule for prod").click();
  await link(bob, "See or cancel the schedule").click();
  await button(bob, "Do not publish").click();
  await steps.submit(bob, "Do not publish");
  await expect(section(bob, "Scheduled")).toHaveCount(0);
  await bob.goBack();
  await expect(row(bob, "State")).toContainText("withdrawn");
  await expect(section(bob, "Discussion")).toContainText(/scheduled it.*schedule 1: cancelled/);
  const mei = await colleague("mei", "viewer", shop, { locale: "zh-CN" });
  await mei.goto("/reviews/1");
  await expect(mei.getByRole("main")).toContainText(/已设为定时发布.*定时任务 #1 已取消/);

  await test.step("one whose time comes while its page is open says that it goes out now", async () => {
    const soon = new Date(Date.now() + 2000).toISOString();
    await site.api("POST", `scopes/${shop}/releases`, { changes, at: soon, review: true });
    await bob.goto("/reviews/2");
    await button(bob, "Approve").click();
    await button(bob, "Publish to prod now").click();
    await expect(row(bob, "State")).toContainText("published");
    await expect(section(bob, "Discussion")).toContainText("published it");
  });
});

test("an owner rolls back in an emergency, with a reason that the history and the audit log keep", async ({
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "pool.max=20\n");
  await site.publish(shop, limits, "pool.max=2\n");
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  const olga = await colleague("olga", "owner", "shop/*/*");
  await olga.goto("/");
  await link(olga, "Roll back…").click();
  await olga.getByRole("radio", { name: "Emergency: skip the review" }).check();
  await button(olga, "Roll prod back to r1").click();
  await expect(field(olga, "Why it cannot wait")).toBeFocused();
  await field(olga, "Why it cannot wait").fill("Checkout is down");
  await look(olga, "reason");
  await button(olga, "Roll prod back to r1").click();
  await expect(olga.getByRole("article")).toContainText(/emergency.*Checkout is down/);
  expect(await site.run("get", shop, limits)).toBe("pool.max=20\n");

  await link(olga, "Audit log").click();
  await expect(row(olga, shop).nth(2)).toBeVisible();
  await look(olga, "audit");
  await field(olga, "What").selectOption("Releases and rollouts");
  await field(olga, "User name").fill("olga");
  await expect(row(olga, shop)).toHaveText([/olga.*Checkout is down/]);
  const csv = await steps.download(button(olga, "Export CSV"));
  const lines = (await readFile(csv, "utf8")).trim().split("\n");
  expect(lines).toEqual([expect.stringContaining("actor"), expect.stringContaining("Checkout is down")]);
});

test("an import of several scopes becomes one change request, which a later publish blocks", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "x=1\n");
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  const buffer = await site.zip({ [`${shop}/${limits}`]: "x=2\n", "search/default/dev/app.yaml": "shards: 1\n" });
  await page.goto("/import");
  await field(page, "Zip file").setInputFiles({ name: "config.zip", mimeType: "application/zip", buffer });
  await steps.askForReview(page, "From git");
  await expect(steps.editor(page, `${limits}, after`)).toContainText("x=2");
  await expect(steps.editor(page, "app.yaml, after")).toContainText("shards: 1");
  await look(page, "two scopes");
  const bob = await colleague("bob", "publisher", "*/*/*");
  await bob.goto(page.url());
  await button(bob, "Approve").click();
  await expect(button(bob, "Publish to dev, prod")).toBeVisible();

  await site.run("set", shop, limits, "x", "3", "--emergency", "It cannot wait");
  await page.reload();
  await expect(page.getByText("It cannot be published as things stand")).toBeVisible();
  await look(page, "blocked");
  await button(page, "Withdraw…").click();
  await steps.submit(page, "Withdraw");
  await link(page, "Change requests").click();
  await expect(page.getByText("No change request is open")).toBeVisible();
  await field(page, "Show closed ones too").click();
  await expect(page.getByRole("article")).toHaveText([/From git.*withdrawn/]);
});
