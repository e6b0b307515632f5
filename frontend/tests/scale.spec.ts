import { expect, type Page } from "@playwright/test";
import * as steps from "./support/steps";
import { button, field, glance, heading, link, row, section, shop } from "./support/steps";
import { test } from "./support/test";

const lines = (count: number) => Array.from({ length: count }, (_, n) => `service.${n}.timeout=${n}ms\n`).join("");

/** Looks at a page that must hold only a small part of a long list. */
async function lookAtPart(page: Page, name: string) {
  await glance(page, name);
  expect.soft(await page.locator("body *").count(), `elements of "${name}"`).toBeLessThan(2500);
}

/** The processor time of the page's thread for each key typed, which other work on the machine does not change. */
async function millisPerKey(page: Page, file: string) {
  await link(page, file).click();
  await steps.editor(page, file).getByText("service.1.timeout").click();
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () =>
    (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  const text = "typed".repeat(8);
  const before = await spent();
  await page.keyboard.type(text);
  await steps.expectSaved(page);
  return (((await spent()) - before) * 1000) / text.length;
}

// The instances report only once.
test.use({ flags: "--heartbeat 10m" });

test("with 1,000 scopes, 10,000 keys and 10,000 instances, lists are paged and typing does not lag", async ({
  page,
  site,
}) => {
  const scopes = Array.from({ length: 999 }, (_, n) => ({
    scope: `app${Math.trunc(n / 3)}/${["dev", "staging", "prod"][n % 3]}`,
    changes: [{ kind: "file", name: "app.yaml", text: `port: ${n}\n` }],
  }));
  await site.api("POST", "apply", { scopes });
  await site.publish(shop, "small.properties", lines(100));
  await site.publish(shop, "large.properties", lines(10_000));
  await site.report(shop, 10_000);
  await site.expectApplied(shop, 9999);

  await page.goto("/");
  await expect(section(page, "Needs attention")).toContainText("of 10,000 live");
  await lookAtPart(page, "home");
  await link(page, "Changes").click();
  await expect(page.getByRole("article")).toHaveCount(50);
  await lookAtPart(page, "changes");
  await link(page, "Scopes").click();
  await expect(page.getByText("1–50 of 334")).toBeVisible();
  await lookAtPart(page, "scopes");
  await field(page, "Filter by name").fill("shop");
  await link(page, shop).click();

  await link(page, "Roll call").click();
  await expect(heading(page, "9,999 of 10,000 applied, 1 rejected")).toBeVisible();
  await expect(page.getByText("1–50 of 10,000")).toBeVisible();
  await lookAtPart(page, "roll call");
  await field(page, "Id, host, address or label").fill("web-07777");
  await expect(row(page, "web-")).toHaveText([/web-07777/]);

  await link(page, "Entries").click();
  const [small, large] = [await millisPerKey(page, "small.properties"), await millisPerKey(page, "large.properties")];
  console.log(`A key takes ${small.toFixed(1)} ms in a file of 100 keys, and ${large.toFixed(1)} ms in one of 10,000.`);
  expect(large / small).toBeLessThan(4);
  await lookAtPart(page, "editor");
  await steps.choose(page, "Keys");
  await expect(page.getByText("1–50 of 10,000")).toBeVisible();
  await field(page, "Filter by key or value").fill("service.9876.");
  await steps.setKey(page, "service.9876.timeout", "1s");
  await steps.openReview(page);
  await expect(button(page, "Publish to prod")).toBeVisible();
  await expect(page.getByText("This reaches 10,000 live instances.")).toBeVisible();
  await lookAtPart(page, "review");
});
