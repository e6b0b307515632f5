import { expect, type Locator } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, field, glance, limits, link, look, shop } from "./support/steps";
import { test } from "./support/test";

const chinese = { locale: "zh-CN", timezoneId: "Asia/Shanghai" };

async function expectFault(input: Locator, text: string | RegExp) {
  await expect(input).toHaveAttribute("aria-invalid", "true");
  await expect(input).toHaveAccessibleDescription(text);
}

test("refusals and findings are in the user's language, at their field, in its units and their zone", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "pool.max=10\n");
  await site.publish(shop, "app.yaml", "port: 80\n");
  const text = JSON.stringify({ properties: { port: { maximum: 999 } } });
  await site.api("PUT", "apps/shop/schemas", { file: "app.yaml", text });
  const li = await colleague("li", "publisher", shop, chinese);

  await li.goto(`/scopes/${shop}?file=app.yaml`);
  await steps.retype(li, "port: 80", "port: a: b");
  await expect(li.getByText("此处不能出现“键: 值”").first()).toBeVisible();
  await steps.retype(li, "port: a: b", "port: 1000");
  await expect(li.getByText("1,000 过大：Schema 最大允许 999").first()).toBeVisible();
  await glance(li, "findings");
  await steps.retype(li, "port: 1000", "port: 81");
  await expect(li.getByText("过大")).toHaveCount(0);
  await expect(li.getByText("已保存到草稿")).toBeVisible();

  await li.goto(`/scopes/${shop}/publish`);
  await field(li, "立即，到期自动还原").check();
  const minutes = field(li, "多少分钟后还原");
  await minutes.fill("999999");
  await li.locator("form button[type=submit]").click();
  await expectFault(minutes, "不能超过 525,600分钟");
  await expect(li.getByRole("alert")).toHaveCount(1);
  await look(li, "at its field");
  await button(li, "English").click();
  await expectFault(field(li, "Revert after (minutes)"), "must be at most 525,600 min");

  await field(li, "At a set time").check();
  const at = li.getByLabel(/Asia\/Shanghai/);
  await at.fill("2020-01-02T08:30");
  await li.locator("form button[type=submit]").click();
  await expectFault(at, /Jan 2, 2020, 8:30:00\sAM GMT\+8 is in the past/);

  // Where no form has the field, and where this console does not know the message.
  await page.goto(`/search?q=${"x".repeat(501)}`);
  await expect(page.getByRole("alert")).toContainText("The search text: can have at most 500 characters");
  const phrase = { code: "of-a-newer-server", text: "something new" };
  await page.route("**/api/v1/search?*", (route) =>
    route.fulfill({ status: 422, json: { code: "invalid", detail: phrase.text, phrase } }),
  );
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("something new");

  await page.goto("/people/users");
  await button(page, "Add a user").click();
  await field(dialog(page), "Name").fill("li");
  await page.keyboard.press("Enter");
  await expectFault(field(dialog(page), "Name"), /the user li already exists/);
});

test("a heading is true of its refusal, and an archived name leads to its scope", async ({ page, site, colleague }) => {
  const base = "base/default/prod";
  await site.publish(base, limits, "pool.max=10\n");
  await site.publish(shop, "app.yaml", "port: 80\n", "--extends", base);
  const li = await colleague("li", "owner", "*/*/*", chinese);

  await page.goto(`/scopes/${base}/settings`);
  await button(page, /^Archive/).click();
  await button(dialog(page), "Archive").click();
  await expect(page.getByRole("alert")).toHaveText(
    `This cannot be done as things stand.${base} cannot be archived while other scopes extend it: ${shop}`,
  );

  await site.run("scopes", "archive", shop);
  await li.goto("/scopes/new?app=shop&version=1.0&env=a b");
  await button(li, "创建").click();
  await expect(li.getByRole("alert")).toContainText("须由 1 到 64 个字母");
  await glance(li, "bad name");
  await li.getByRole("combobox", { name: "环境" }).fill("prod");
  await li.keyboard.press("Enter");
  await expect(li.getByRole("alert")).toContainText(`该名称属于一个已归档的作用域。作用域 ${shop} 已存在且已归档`);
  await glance(li, "archived name");

  await page.goto("/import");
  const buffer = await site.zip({ [`${shop}/app.yaml`]: "port: 81\n" });
  await page.locator("input[type=file]").setInputFiles({ name: "tree.zip", mimeType: "application/zip", buffer });
  await expect(link(page, `Bring ${shop} back in its Settings`)).toBeVisible();

  await link(li, `前往 ${shop} 的“设置”恢复它`).click();
  await expect(button(li, /^恢复/)).toBeVisible();
});

test("why the server has undone a release is told in the user's language", async ({ site, colleague }) => {
  await site.publish(shop, limits, "pool.max=10\n");
  await site.startFleet(shop, 2);
  const li = await colleague("li", "viewer", shop, chinese);
  await site.publish(shop, limits, "pool.max=1000\n");
  await expect.poll(() => site.run("get", shop, limits)).toBe("pool.max=10\n");
  await li.goto(`/scopes/${shop}/history`);
  await expect(li.getByText(/2 个实例中有 \d 个失败.*web-0\d 拒绝了它/)).toBeVisible();
});
