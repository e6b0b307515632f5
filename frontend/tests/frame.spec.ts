import { expect, type Locator, type Page } from "@playwright/test";
import * as steps from "./support/steps";
import { button, heading, limits, link, shop } from "./support/steps";
import { test } from "./support/test";

test("the first page loads at most 300 KiB, and the editor only on demand", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  const loaded = () =>
    page.evaluate(() =>
      performance
        .getEntries()
        .filter((entry) => entry instanceof PerformanceResourceTiming)
        .map(({ name, encodedBodySize }) => ({ name, size: encodedBodySize })),
    );
  await page.goto("/");
  await expect(heading(page, "Recent changes")).toBeVisible();
  await steps.glance(page, "home");
  const files = await loaded();
  const kibibytes = files.reduce((sum, { size }) => sum + size, 0) / 1024;
  console.log(`The home page loads ${Math.ceil(kibibytes)} KiB.`);
  expect(kibibytes).toBeGreaterThan(100);
  expect(kibibytes).toBeLessThanOrEqual(300);
  expect(JSON.stringify(files)).not.toContain("codemirror");
  await link(page, shop).click();
  await expect(steps.editor(page, limits)).toBeVisible();
  expect(JSON.stringify(await loaded())).toContain("codemirror");
});

async function tabTo(page: Page, target: Locator, key = "Tab") {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press(key);
  }
  throw new Error(`${key} does not reach ${target}`);
}

test("a key is found, changed and published by keyboard alone, and Back retraces it", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.timeout=5s\npool.max=5\n");
  await page.goto("/");
  await heading(page, "Home").waitFor();
  await page.keyboard.press("Control+k");
  await steps.typeInPalette(page, "pool.");
  await expect(page.getByRole("option")).toHaveText([/^pool\.max/, /^pool\.timeout/, /^Search everywhere/]);
  for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("main")).toBeFocused();
  await tabTo(page, button(page, "Edit pool.max"));
  await page.keyboard.press("Enter");
  await expect(steps.field(page, "Value")).toBeFocused();
  await page.keyboard.type("70");
  await page.keyboard.press("Enter");
  await expect(button(page, "Edit pool.max")).toBeFocused();
  await tabTo(page, link(page, "Review 1 change"), "Shift+Tab");
  await page.keyboard.press("Enter");
  await tabTo(page, steps.field(page, "Message"));
  await page.keyboard.type("By keyboard\n");
  await expect(heading(page, "r2 is published")).toBeVisible();
  expect(await site.run("get", shop, limits)).toBe("pool.timeout=5s\npool.max=70\n");

  await page.goBack();
  await expect(page.getByText("Your draft is empty")).toBeVisible();
  await page.goBack();
  await expect(steps.row(page, "pool.max")).toContainText("70");
  await page.goBack();
  await expect(heading(page, "Home")).toBeVisible();
});

test("language and theme are kept, and logging out ends the session", async ({ page }) => {
  await page.goto("/scopes");
  await button(page, "Use the dark theme").click();
  await button(page, "中文").click();
  await expect(heading(page, "作用域")).toBeVisible();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
  await page.getByRole("button", { name: "退出登录" }).click();
  await expect(button(page, "登录")).toBeVisible();
  await steps.look(page, "login");
  expect((await page.request.get("/api/v1/session")).status()).toBe(401);
});

test("a page that failed while the server was away comes back by itself", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await page.goto("/search");
  await heading(page, "Search").waitFor();
  await site.stopServer();
  await steps.field(page, "Key, value or name").fill("pool");
  await expect(page.getByRole("alert")).toContainText("The server does not answer");
  await site.startServer();
  await expect(steps.row(page, "pool.max")).toBeVisible();
  await expect(page.getByText("The server does not answer")).toHaveCount(0);
});
