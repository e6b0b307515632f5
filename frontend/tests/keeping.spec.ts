// What a user has entered or been shown stays, and nothing is replaced or repeated unseen.

import { expect, type Page } from "@playwright/test";
import * as steps from "./support/steps";
import { test } from "./support/test";

const { button, dialog, editor, field, glance, limits, link, look, shop } = steps;

test("a conflict and a change of language leave the publish form as it was filled in", async ({ page, site }) => {
  const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n6\n${last}\n`;
  await site.publish(shop, "motd.txt", lines("top", "end"));
  await page.goto(`/scopes/${shop}?file=motd.txt`);
  await steps.retype(page, "end", "mine");
  await steps.expectSaved(page);
  await steps.openReview(page);
  const nextYear = `${new Date().getFullYear() + 1}-12-01T09:30`;
  await field(page, "Message").fill("Next winter");
  await field(page, "In stages").check();
  await field(page, "At a set time").check();
  await field(page, /^Publish at/).fill(nextYear);

  await site.publish(shop, "motd.txt", lines("theirs", "end"));
  await button(page, "Merge both").click(); // it shows once the page has heard of the release
  await button(page, "中文").click();
  await expect(page.locator("[type=datetime-local]")).toHaveValue(nextYear);
  await button(page, "English").click();
  await expect(field(page, "Message")).toHaveValue("Next winter");
  await expect(field(page, "In stages")).toBeChecked();
  await button(page, "Schedule for prod").click();
  await expect(page).toHaveURL(/history/);
  await expect(page.getByText("Next winter")).toBeVisible();
  expect(await site.run("get", shop, "motd.txt")).toBe(lines("theirs", "end"));

  // While a rollout runs, an owner's draft can only go out as an emergency.
  await site.publish(shop, limits, "pool.max=5\n", "--stages", "1,100%", "--manual");
  await page.goto(`/scopes/${shop}?file=motd.txt`);
  await steps.retype(page, "3", "urgent");
  await steps.openReview(page);
  await button(page, "Publish as an emergency…").click();
  await field(page, "Why it cannot wait").fill("The site is down");
  await glance(page, "emergency");
  await steps.publish(page, "Now");
  expect(await site.run("get", shop, "motd.txt")).toContain("urgent");
});

test("what is shown once stays, and Escape drops no text", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await page.goto("/people/users");
  for (const name of ["ann", "bob"]) {
    await button(page, "Add a user").click();
    await field(dialog(page), "Name").fill(name);
    await page.keyboard.press("Enter");
    await expect(dialog(page)).toHaveCount(0);
  }
  const shown = page.locator("figure pre");
  await expect(shown).toHaveCount(2);
  const passwords = await shown.allInnerTexts();
  await link(page, "Scopes").click();
  await expect(shown).toHaveCount(0);
  await page.goBack();
  await button(page, "中文").click();
  await expect(button(page, "完成")).toHaveCount(2);
  await expect(shown).toHaveText(passwords);
  await button(page, "English").click();

  await page.goto("/schemas/shop");
  await button(page, "Attach a schema").click();
  await steps.retype(page, "required", '"required": ["pool.max"],');
  await page.keyboard.press("Control+f");
  await expect(page.locator(".cm-search")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.locator(".cm-search")).toHaveCount(0);
  await expect(button(page, "Keep editing")).toHaveCount(0);
  await page.keyboard.press("Escape");
  await look(page, "drop it?");
  await button(page, "Keep editing").click();
  await expect(editor(page, "JSON Schema")).toContainText("pool.max");
  await page.keyboard.press("Escape");
  await button(page, "Drop it").click();
  await expect(dialog(page)).toHaveCount(0);
});

test("a form shows what it would replace, and asks", async ({ page, site, colleague }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await page.goto("/plans");
  await button(page, "Set a default plan").click();
  await field(dialog(page), "Env").fill("prod");
  await site.api("PUT", "plans/prod", { stages: ["1", "100%"], manual: true }); // after the dialog has read the list
  await button(dialog(page), "Save").click();
  await expect(dialog(page)).toContainText("Nothing was saved");
  await expect(dialog(page)).toContainText("prod has a default plan already");
  await button(dialog(page), "Save").click();
  await glance(page, "plan");
  expect(await site.api("GET", "plans")).toMatchObject({ plans: [{ plan: { manual: true } }] });
  await field(page, "Replace it").check();
  await steps.submit(page, "Save");
  expect(JSON.stringify(await site.api("GET", "plans"))).not.toContain("manual");

  const ann = await colleague("ann", "owner", "shop/*/*", { locale: "zh-CN" });
  await site.api("PUT", "apps/shop/schemas", { file: limits, text: '{"required": ["pool.max"]}' });
  await ann.goto("/schemas/shop");
  await ann.locator("main").getByRole("button").first().click();
  await dialog(ann).getByRole("textbox").first().fill(limits);
  await expect(dialog(ann)).toContainText('{"required": ["pool.max"]}');
  await expect(field(ann, "替换它")).not.toBeChecked();
  await glance(ann, "schema");

  await site.api("PUT", "grants", { subject: "user:ann", role: "publisher", scope: "pay/prod" });
  await page.goto("/people");
  await button(page, "Grant a role").click();
  await field(dialog(page), "Name").fill("Ann");
  await field(dialog(page), "Scopes").fill("pay/prod");
  await expect(dialog(page).getByRole("status")).toContainText("Ann has a role on pay/default/prod alreadypublisher");
  await look(page, "grant");
});

test("a colleague's publish holds a rollback and a promotion back", async ({ page, site, colleague }) => {
  await site.publish(shop, limits, "pool.max=5\ntimeout=1\n");
  await site.publish(shop, limits, "pool.max=6\ntimeout=1\n");
  await site.publish("shop/1.0/test", limits, "pool.max=9\ntimeout=1\n");
  const ann = await colleague("ann", "publisher", "shop/*/*", { locale: "zh-CN" });
  await ann.goto(`/scopes/${shop}/rollback?revision=1`);
  await page.goto(`/scopes/${shop}/compare?with=shop/1.0/test`);
  await field(page, "Promote pool.max").check();
  await button(page, "Promote 1 change to prod…").click();
  await field(page, "Message").fill("Nine");
  const rollBack = ann.locator("main [type=submit]");
  await expect(rollBack).toBeEnabled();

  // Neither page hears of it before the click.
  const scopeRead = `**/api/v1/scopes/${shop}`;
  let release = () => {};
  const clicked = new Promise<void>((resolve) => {
    release = resolve;
  });
  for (const one of [page, ann]) await one.route(scopeRead, (route) => clicked.then(() => route.continue()));
  await site.run("set", shop, limits, "pool.max", "7", "-m", "Hotfix");
  await rollBack.click();
  await button(page, "Publish to prod").click();
  release();

  await expect(ann.getByText(/发布了 shop\/1.0\/prod 的 r3。 Hotfix/)).toBeVisible();
  await expect(rollBack).toBeDisabled();
  await glance(ann, "rollback");
  await expect(page.getByText("This is no longer the preview that you read")).toBeVisible();
  await expect(button(page, "Publish to prod")).toBeDisabled();
  await look(page, "promotion");
  expect(await site.run("get", shop, limits)).toBe("pool.max=7\ntimeout=1\n");
  await button(page, "I have looked again").click();
  await expect(field(page, "Message")).toHaveValue("Nine");
  await steps.publish(page, "Nine");
  expect(await site.run("get", shop, limits)).toBe("pool.max=9\ntimeout=1\n");
});

/** Loses the answer to the next write that is no dry run. `times` is how often the server gets that write. */
async function loseAnswer(page: Page, url: string, times: number) {
  let lost = false;
  await page.route(url, async (route) => {
    const request = route.request();
    if (lost || request.method() === "GET" || request.postDataJSON()?.dryRun) return route.fallback();
    lost = true;
    if (times > 0) await route.fetch();
    // A browser sends a request again if a kept connection drops.
    return times > 1 ? route.continue() : route.abort();
  });
}

test("a write whose answer is lost is looked into", async ({ page, site }) => {
  await site.publish(shop, limits, "a=1\nb=1\n");
  await page.goto(`/scopes/${shop}?file=${limits}&view=text`);
  await loseAnswer(page, "**/draft", 1);
  await steps.retype(page, "a=1", "a=2");
  await expect(page.getByText("Not saved yet")).toBeVisible();
  await steps.retype(page, "b=1", "b=2");
  await steps.expectSaved(page);

  await steps.openReview(page);
  await loseAnswer(page, "**/releases", 0);
  await button(page, "Publish to prod").click();
  await expect(page.getByRole("alert")).toContainText("nothing was changed");
  await loseAnswer(page, "**/releases", 2);
  await steps.publish(page, "Both");
  await expect(page.getByText(`The server has published r2 of ${shop}.`)).toBeVisible();
  await look(page, "published");
  expect(await site.run("get", shop, limits)).toBe("a=2\nb=2\n");

  await page.goto("/people/users");
  await button(page, "Add a user").click();
  await field(dialog(page), "Name").fill("ann");
  await loseAnswer(page, "**/users", 1);
  await page.keyboard.press("Enter");
  await expect(steps.row(page, "ann")).toBeVisible();
  await button(page, "中文").click();
  await expect(page.getByText("服务器生成的密码无法再次显示")).toBeVisible();
});
