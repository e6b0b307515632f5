import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, field, glance, limits, link, row, shop } from "./support/steps";
import { logIn, test } from "./support/test";

const chinese = { locale: "zh-CN" };
const marks = (page: Page) => page.getByRole("main").locator("mark");

/** Winds a page's installed clock on until the text shows. */
const expectInTime = (page: Page, text: string) =>
  expect(async () => {
    await page.clock.fastForward(5000);
    await expect(page.getByText(text)).toBeVisible({ timeout: 200 });
  }).toPass({ intervals: [50] });

test("search finds what is pasted, commented or inherited, and the audit log what people call things", async ({
  page,
  site,
  colleague,
}) => {
  const base = "base/default/prod";
  const hosts = `${"other.example,".repeat(40)}db.internal,${"last.example,".repeat(40)}`;
  await site.publish(base, "db.properties", `# Zürich owns this\nhosts=${hosts}\nold=gone.internal\n`);
  await site.api("POST", `scopes/${base}/releases`, {
    changes: [{ kind: "item", name: "pw", text: "secret.internal", secret: true }],
  });
  await site.api("POST", `scopes/${shop}/releases`, {
    create: true,
    extends: [base],
    changes: [{ kind: "file", name: "db.properties", text: "old=none\n" }],
  });

  await page.goto("/search");
  await field(page, "Key, value or name").fill("DB.internal ");
  await expect(marks(page)).toHaveText(["db.internal"]);
  await expect(row(page, "hosts")).toContainText(/base.*….*db\.internal.*…/);
  await expect(page.getByText("Secrets were skipped")).toBeVisible();
  await field(page, "Key, value or name").fill("ZÜRICH");
  await expect(row(page, "comment")).toContainText("# Zürich owns this");
  await page.keyboard.press("Control+k");
  await steps.typeInPalette(page, "db.internal ");
  await expect(page.getByRole("option", { name: /^hosts/ }).locator("mark")).toBeInViewport();
  await glance(page, "palette");
  await page.getByRole("combobox").fill("base/prod ");
  await expect(page.getByRole("option").first()).toContainText(base);

  const mei = await colleague("mei", "owner", "shop/*/*", chinese);
  await mei.goto("/search?q=.internal+");
  await expect(marks(mei)).toHaveCount(1);
  await expect(row(mei, "hosts")).toContainText(`继承自 ${base}`);
  await expect(mei.getByText("已跳过机密")).toBeVisible();
  await steps.look(mei, "inherited");

  await mei.goto("/audit");
  await field(mei, "操作、作用域、详情或地址").fill("创建作用域");
  await expect(mei.locator("tbody tr")).toHaveText([/创建作用域scope\.create.*shop/]);
  await glance(mei, "audit");
  await page.goto("/audit");
  const records = page.locator("tbody tr");
  await field(page, "Action, scope, detail or address").fill("release.publish ");
  await expect(records).toHaveCount(3);
  await field(page, "In scopes, such as shop/*/prod").fill("base/default");
  await expect(records).toHaveCount(2);

  await field(page, "To").fill("2001-01-01");
  await expect(page.getByText("No record matches")).toBeVisible();
  expect(await readFile(await steps.download(button(page, "Export JSON lines")), "utf8")).toBe("");
  await link(page, "Audit log").click();
  await expect(field(page, "To")).toHaveValue("");
  await expect(field(page, "Action, scope, detail or address")).toHaveValue("");
  await page.goBack();
  await expect(field(page, "To")).toHaveValue("2001-01-01");
  await page.goto("/audit?action=scope.create");
  await expect(field(page, "What")).toHaveValue("scope.create");

  await page.context().clearCookies();
  await button(page, "Export CSV").click();
  await expect(dialog(page)).toContainText("Your login has expired");
  await logIn(page.context(), site, "admin", site.password);
  await expect(dialog(page)).toHaveCount(0);
  await expect(page.getByRole("alert")).toContainText("Nothing was downloaded");
  expect(await readFile(await steps.download(button(page, "Export CSV")), "utf8")).toContain("scope.create");
  await expect(page.getByRole("alert")).toHaveCount(0);

  // Playwright cannot cut an answer short, so the page gets one whose body fails.
  await mei.evaluate(() => {
    const body = new ReadableStream({ pull: (stream) => stream.error(new TypeError("network error")) });
    Response.prototype.blob = () => new Response(body).arrayBuffer().then((bytes) => new Blob([bytes]));
  });
  await button(mei, "导出 CSV").click();
  await expect(mei.getByRole("alert")).toContainText("传输中途断开");
});

test("a step that cannot be undone states what is so now, or that it does not know", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "pool.max=5\n");
  const { secret } = await site.api<{ secret: string }>("POST", "tokens", {
    name: "web",
    role: "client",
    scopes: [shop],
  });
  const mei = await colleague("mei", "owner", "shop/*/*", chinese);
  await mei.goto("/tokens?q=web");
  await page.goto("/tokens?q=web");
  await expect(row(page, "web")).toBeVisible();
  await site.paste(`ROLLCALL_TOKEN=${secret}; export ROLLCALL_TOKEN
rollcall-agent --server ${site.url} --scope ${shop} --dir files --cache cache`);
  await site.expectApplied(shop, 1);
  await button(row(page, "web"), "Revoke").click();
  await expect(dialog(page)).toContainText("1 live instance uses it");
  await mei.route("**/api/v1/tokens", (route) => route.abort());
  await button(row(mei, "web"), "吊销").click();
  await expect(dialog(mei)).toContainText("目前无法统计");
  await glance(mei, "unknown");

  await page.goto("/people/users");
  await expect(row(page, "mei")).toBeVisible();
  const { csrfToken } = await (await mei.request.get(`${site.url}/api/v1/session`)).json();
  const token = { headers: { "X-CSRF-Token": csrfToken }, data: { name: "ci", role: "viewer", scopes: [shop] } };
  await expect(await mei.request.post(`${site.url}/api/v1/tokens`, token)).toBeOK();
  await button(row(page, "mei"), "Disable").click();
  await expect(dialog(page)).toContainText("The token that they created is refused too");

  await page.goto("/people");
  await expect(row(page, "mei")).toContainText("owner");
  await site.api("PUT", "grants", { subject: "user:mei", role: "publisher", scope: "shop/*/*" });
  await button(row(page, "mei"), "Take away").click();
  await expect(dialog(page)).toContainText("The role there is now: publisher");
  await button(dialog(page), "Cancel").click();
  await button(page, "Grant a role").click();
  await field(dialog(page), /^Name/).fill("mei");
  await field(dialog(page), /^Scopes/).fill("shop/*");
  await page.keyboard.press("Enter");
  await expect(dialog(page)).toContainText(/shop\/\*\/\* for all of them, or shop\/default\/\*/);

  await site.api("PUT", "groups/ops", { members: [] });
  await page.goto("/people/groups");
  await expect(button(page, "Delete")).toBeVisible();
  await site.api("PUT", "groups/ops", { members: ["mei"] });
  await button(page, "Delete").click();
  await expect(dialog(page)).toContainText("1 user loses those roles");

  // A server that hangs gives no error.
  await page.clock.install();
  await page.goto(`/scopes/${shop}/rollcall`);
  await expect(row(page, "applied")).toBeVisible();
  await page.route("**/instances?*", () => {});
  await expectInTime(page, "This page is not up to date");
  await glance(page, "hanging");
});

test.describe(() => {
  test.use({ installation: "ownZooKeeper" });

  test("services are shown by scope, and none is green while ZooKeeper is down", async ({ page, site, colleague }) => {
    for (const [app, address] of Object.entries({ shop: "10.0.0.5", pay: "10.0.0.6" })) {
      await site.publish(`${app}/1.0/prod`, limits, "pool.max=5\n");
      const register = ["--register", `${app}=http://${address}:80`, "--election", `${app}-boss`];
      await site.startAgent(`${app}/1.0/prod`, "--health", "true", ...register);
    }
    await expect.poll(() => site.run("services")).toMatch(/pay +provider.*shop +provider.*pay-boss.*shop-boss/s);
    const mei = await colleague("mei", "viewer", "shop/*/*", chinese);
    await page.goto("/services");
    await expect(page.getByRole("article")).toHaveText([/^pay/, /^rollcall/, /^shop/]);
    await mei.clock.install();
    await mei.goto("/services");
    await expect(mei.getByRole("article")).toHaveText([/^shop.*10\.0\.0\.5/]);
    await expect(mei.locator("tbody tr")).toHaveText([/^shop-boss/]);
    await glance(mei, "services");

    const colour = (text: string) =>
      mei.getByText(text, { exact: true }).evaluate((tag) => getComputedStyle(tag).color);
    const green = await colour("1 个提供者");
    await site.stopZooKeeper();
    await expectInTime(mei, "此页面已停止更新");
    await expect.poll(() => colour("1 个提供者")).not.toBe(green);
    await glance(mei, "down");
    await link(mei, "搜索").click();
    await expect(mei.getByText("此页面已停止更新")).toBeHidden();
  });
});
