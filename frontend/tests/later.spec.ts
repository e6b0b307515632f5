import { expect, type Page } from "@playwright/test";
import type { Site } from "./support/site";
import * as steps from "./support/steps";
import { button, dialog, field, glance, limits, link, look, row, section, shop } from "./support/steps";
import { test } from "./support/test";

const chinese = { locale: "zh-CN" };
const request = (page: Page, id: number) => page.getByRole("article", { name: new RegExp(`#${id}$`) });

/** Asks for a review of one key, as the user of a page. */
async function askToSet(page: Page, site: Site, key: string, value: string) {
  const { csrfToken } = await (await page.request.get(`${site.url}/api/v1/session`)).json();
  const data = { changes: [{ name: limits, edits: [{ key, value }] }], message: `Set ${key}` };
  const headers = { "X-CSRF-Token": csrfToken };
  await expect(await page.request.post(`${site.url}/api/v1/scopes/${shop}/releases`, { data, headers })).toBeOK();
}

test("a promotion is scheduled with its revert, shown, and taken back with all its terms", async ({
  page,
  site,
  colleague,
}) => {
  const staging = "shop/1.0/staging";
  await site.publish(shop, limits, "pool.max=10\npool.min=1\n");
  await site.publish(staging, limits, "pool.max=20\npool.min=1\n");
  await page.goto(`/scopes/${shop}/compare?with=${staging}`);
  await page.getByRole("checkbox", { name: /pool\.max/ }).check();
  await button(page, /^Promote /).click();
  await field(page, "Message").fill("For the sale");
  await field(page, "In stages").check();
  await field(page, "At a set time, and revert by itself").check();
  await field(page, /^Publish at/).fill("2099-01-31T22:00");
  await field(page, "Revert after (minutes)").fill("90");
  await glance(page, "form");
  await button(page, "Schedule for prod").click();
  await expect(section(page, "Scheduled")).toContainText("reverts 1.5 hr later");

  // It keeps what was previewed, and still shows that when it no longer merges.
  await site.run("set", staging, limits, "pool.max", "30");
  await site.run("set", shop, limits, "pool.max", "15");
  await link(page, "See the changes").click();
  await expect(section(page, /^As things stand/)).toContainText("pool.max");
  await expect(section(page, `What changes in ${shop}`)).toContainText("pool.max=20");
  for (const term of ["1 → 10% → 100%", "1.5 hr", "2099"]) await expect(row(page, term)).toBeVisible();
  await look(page, "doomed");
  await site.run("set", shop, limits, "pool.max", "10");
  await page.reload();
  await expect(row(page, "State")).toContainText("waits for its time");

  const bob = await colleague("bob", "publisher", shop, chinese);
  await bob.goto(`/scopes/${shop}?file=${limits}`);
  await steps.retype(bob, "pool.min=1", "pool.min=2");
  await expect(bob.getByText("已保存到草稿")).toBeVisible();
  await bob.goto(page.url());
  await button(bob, "取回到我的草稿…").click();
  await expect(dialog(bob)).toContainText(`你的草稿中已有对 ${limits} 的修改`);
  await glance(bob, "taking back");
  await steps.submit(bob, "取回到我的草稿");
  await expect(steps.heading(bob, limits)).toBeVisible();
  await link(bob, /1 项/).click();
  await expect(bob.getByRole("textbox", { name: new RegExp(`${limits}.*后`) })).toContainText("pool.max=20pool.min=2");
  await expect(field(bob, "发布说明")).toHaveValue("For the sale");
  await expect(field(bob, "分批灰度")).toBeChecked();
  await expect(field(bob, /^发布时间/)).toHaveValue("2099-01-31T22:00");
  await expect(field(bob, "多少分钟后还原")).toHaveValue("90");
  const otherTab = await bob.context().newPage();
  await otherTab.goto(bob.url());
  await expect(link(otherTab, "定时任务 #1")).toBeVisible();
  await expect(field(otherTab, "发布说明")).toHaveValue("For the sale");
  await expect(field(otherTab, /^发布时间/)).toHaveValue("2099-01-31T22:00");
  await expect(field(otherTab, "多少分钟后还原")).toHaveValue("90");
  await glance(otherTab, "another tab");
  await otherTab.close();
  await button(bob, "定时发布到 prod").click();
  await button(bob, "显示 1 项").click();
  await expect(section(bob, "已取消的定时任务")).toContainText("已被 bob 取消");
  await glance(bob, "history");
  expect(await site.run("schedule", "show", shop, "2")).toMatch(/is reverted after 1h30m.*\+pool.max=20/s);

  // Neither its terms nor what was typed over them pass to the next draft.
  await site.run("schedule", "draft", shop, "2");
  expect(await site.run("draft", "show", shop)).toMatch(/Taken from schedule 2, with .*--revert-after 1h30m/);
  await page.goto(`/scopes/${shop}/publish`);
  await expect(field(page, "Message")).toHaveValue("For the sale");
  await field(page, "Message").fill("For the big sale");
  await glance(page, "taken from");
  await link(page, "schedule #2").click();
  await expect(section(page, "Schedule #2")).toBeVisible();
  await site.run("draft", "discard", shop);
  await site.run("set", shop, limits, "pool.min", "3", "--draft");
  await page.goBack();
  await expect(field(page, "Message")).toHaveValue("");
  await expect(field(page, "Now")).toBeChecked();
});

test("an author learns of a rejection and of a blocked request, and the attempts link", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "x=1\ny=1\n");
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  const ann = await colleague("ann", "editor", shop, chinese);
  await askToSet(ann, site, "x", "200");

  await page.goto("/reviews/1");
  await field(page, "Comment").fill("Why so many?");
  await button(page, "Reject…").click();
  await field(dialog(page), "Why").fill("Never sent");
  await button(dialog(page), "Cancel").click();
  await button(page, "Add the comment").dblclick({ delay: 100 });
  await expect(field(page, "Comment")).toHaveValue("");
  await button(page, "Reject…").click();
  await field(dialog(page), "Why").fill("Too many");
  await steps.submit(page, "Reject");
  await expect(section(page, "Discussion").getByRole("article")).toHaveText([/Why so many\?$/, /rejected.*Too many$/]);

  await ann.goto("/");
  await expect(section(ann, "等待你处理")).toContainText("被 admin 驳回：Too many");
  await glance(ann, "rejected");
  await link(ann, "查看原因…").click();
  await button(ann, "作为草稿修改…").click();
  await steps.submit(ann, "作为草稿修改");
  await steps.retype(ann, "x=200", "x=2");
  await link(ann, /1 项/).click();
  await expect(field(ann, "发布说明")).toHaveValue("Set x");
  await button(ann, "申请审批").click();
  await expect(row(ann, "上一次申请")).toContainText("#1 · 被 admin 驳回：Too many");
  await page.reload();
  await link(row(page, "Next attempt"), "Change request #2").click();
  await button(page, "Approve").click();
  await expect(button(page, "Publish to prod")).toBeVisible();
  await glance(page, "next attempt");

  await askToSet(ann, site, "y", "2");
  await site.run("review", "reject", "3");
  await site.run("set", shop, limits, "x", "3", "--emergency", "It cannot wait");
  await ann.goto("/");
  await expect(request(section(ann, "等待你处理"), 2)).toContainText("无法发布");
  await expect(link(ann, "发布…")).toHaveCount(0);
  await glance(ann, "blocked");
  await button(request(ann, 3), "忽略").click();
  await expect(section(ann, "等待你处理").getByRole("article")).toHaveCount(1);
  await link(page, "Change requests").click();
  await expect(request(page, 2)).toContainText(/cannot be published.*follows #1.*has changed/);
  await expect(request(page, 2)).not.toContainText("approved");
  expect(await site.run("review", "list")).toMatch(/2 +blocked/);
});

test("a rollout takes one step for a double click, and says truly who ended it and why", async ({
  page,
  site,
  colleague,
}) => {
  await site.publish(shop, limits, "pool.max=10\n");
  await site.startFleet(shop, 3);
  const inStages = ["--stages", "1,2,100%", "--bake", "0s", "--manual"];
  await site.run("set", shop, limits, "pool.max", "20", ...inStages);
  await page.goto(`/scopes/${shop}/rollcall`);
  const rollout = section(page, "Rollout");
  await button(page, "Next stage").dblclick({ delay: 150 });
  await expect(rollout).toContainText("waits for you after stage 2 of 3");
  await expect(rollout.getByRole("alert")).toHaveCount(0);

  await button(page, "Abort").click();
  await field(dialog(page), "Reason, for the history").fill("It looks broken");
  await button(dialog(page), "Cancel").click();
  await button(page, "Promote to all").click();
  await expect(field(dialog(page), "Reason, for the history")).toHaveValue("");
  const olga = await colleague("olga", "publisher", shop, chinese);
  await olga.goto(page.url());
  await button(olga, "中止").click();
  await steps.submit(page, "Promote to all");
  await expect(dialog(olga)).toContainText(/r2 的灰度已结束.*全量发布者 admin/);
  await expect(button(dialog(olga), "中止")).toHaveCount(0);
  await glance(olga, "ended meanwhile");
  await expect(rollout).toContainText(/promoted by admin$/);

  await site.run("set", shop, limits, "pool.max", "30", ...inStages, "--revert-after", "1s");
  const bob = await colleague("bob", "viewer", shop, chinese);
  await bob.goto(`/scopes/${shop}/rollcall`);
  await expect(steps.heading(bob, "r3 已到期，服务器结束了它的灰度")).toBeVisible();
  await glance(bob, "expired");
  await page.goto("/");
  await expect(page.getByRole("article", { name: `${shop} r3` })).toHaveText([/ran out, ended by the server/]);
  expect(await site.run("rollout", "status", shop)).toMatch(/ran out at stage 1 of 3.*, ended by the server/);
  await site.run("set", shop, limits, "pool.max", "40", "--revert-after", "1s");
  await bob.goto(`/scopes/${shop}/history`);
  await expect(bob.getByRole("article", { name: `${shop} r5` })).toContainText("（服务器）");
  await expect(bob.getByRole("main")).not.toContainText("(server)");
});
