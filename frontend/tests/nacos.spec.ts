import { expect } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, field, glance, row, section } from "./support/steps";
import { test } from "./support/test";

test("an admin routes Nacos's addresses, and must insist on making a config missing", async ({
  page,
  site,
  colleague,
}) => {
  const mei = await colleague("mei", "viewer", "shop/*/*", { locale: "zh-CN" });
  await site.publish("DEFAULT_GROUP/prod", "shop.yaml", "a: 1\n");
  await site.publish("DEFAULT_GROUP/prod", "pay.yaml", "a: 1\n");
  await site.publish("shop/prod", "shop.yaml", "a: 2\n");

  await page.goto("/nacos-routes");
  await button(page, "Add route").click();
  await field(dialog(page), "Namespace ID").fill("7f3a9c1e");
  await dialog(page).getByRole("textbox", { name: "Env" }).fill("prod");
  await steps.submit(page, "Add route");
  await expect(row(page, "7f3a9c1e")).toContainText("env prod");

  await button(page, "Add route").click();
  await field(dialog(page), "Configs to an app").check();
  await dialog(page).getByRole("textbox", { name: "App" }).fill("shop");
  await button(dialog(page), "Add route").click();
  await expect(dialog(page)).toContainText("7f3a9c1e/DEFAULT_GROUP/pay.yaml");
  await dialog(page).getByRole("checkbox").check();
  await glance(page, "1 refused");
  // The tick was for another route.
  await field(dialog(page), "Data ID").fill("shop*");
  await expect(dialog(page).getByRole("checkbox")).toHaveCount(0);
  await steps.submit(page, "Add route");

  const resolver = section(page, "Where does an address lead?");
  await field(resolver, "Namespace ID").fill("7f3a9c1e");
  await field(resolver, "Data ID").fill("shop.yaml");
  await button(resolver, "Look up").click();
  await expect(resolver).toContainText("A route sends */DEFAULT_GROUP/shop* to app shop.");
  await expect(resolver).toContainText("Served");
  await glance(page, "2 resolved");

  await mei.goto(page.url());
  await expect(mei.getByRole("main")).toContainText("正在下发");
  await expect(button(mei, "添加路由")).toHaveCount(0);
  await glance(mei, "3 as a viewer");

  await button(row(page, "env prod"), "Remove").click();
  await button(dialog(page), "Remove").click();
  await dialog(page).getByRole("checkbox").check();
  await steps.submit(page, "Remove");
  await expect(resolver).toContainText("Missing: no such scope");
});
