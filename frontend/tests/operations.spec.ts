import { once } from "node:events";
import { stat } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "@playwright/test";
import * as steps from "./support/steps";
import { button, dialog, field, limits, link, look, row, section, shop } from "./support/steps";
import { test } from "./support/test";

test("a webhook is added and tested, and the log shows a failure until it is sent again", async ({ page, site }) => {
  let status = 200;
  const taken: string[] = [];
  const receiver = createServer(async (request, response) => {
    const body = await text(request);
    if (status === 200) taken.push(body);
    response.writeHead(status, { Connection: "close" }).end();
  });
  await once(receiver.listen(0, "127.0.0.1").unref(), "listening");

  await page.goto("/notifications");
  await button(page, "Add a target").click();
  await field(dialog(page), "Name").fill("ops");
  await field(dialog(page), "URL").fill(`http://127.0.0.1:${(receiver.address() as AddressInfo).port}/hook`);
  await look(page, "1 add");
  await steps.submit(page, "Save");
  expect(await steps.snippet(page, "Signing secret")).toMatch(/^whsec_/);
  await button(page, "Send a test").click();
  await expect(page.getByText("The receiver took the test message.")).toBeVisible();
  expect(taken).toHaveLength(1);

  status = 503;
  await site.publish(shop, limits, "pool.max=5\n");
  await expect(row(page, shop)).toContainText(/waiting.*503/);
  await look(page, "2 log");
  // The receiver recovers with the click, so that the server's own retry cannot take the button away first.
  await page.route(/retry$/, (route) => {
    status = 200;
    return route.continue();
  });
  await button(row(page, shop), "Send again now").click();
  await expect(row(page, shop)).toContainText("delivered");
  expect(taken[1]).toContain("pool.max=5");
  receiver.close();
});

test.describe(() => {
  test.use({ installation: "production" });

  test("the status page walks the znode tree, and the services page lists providers and leaders", async ({
    page,
    site,
  }) => {
    await site.publish(shop, limits, "pool.max=5\n");
    await page.goto("/status");
    await expect(section(page, "Database")).toContainText(/up.*PostgreSQL/);
    await expect(section(page, "ZooKeeper")).toContainText(/up.*Mirror lagnone/);
    await expect(row(page, "this one")).toContainText("repairs the mirror");
    await link(page, "shop_1.0_prod").click();
    await link(page, "file").click();
    await expect(row(page, limits).getByRole("cell").nth(1)).toHaveText("1");
    await look(page, "status");
    const backup = await steps.download(button(page, "Download a backup"));
    expect((await stat(backup)).size).toBeGreaterThan(0);

    await link(page, "Services").click();
    const { port } = new URL(site.url);
    await field(page, "Filter by name or address").fill(`:${port}`);
    await expect(page.getByRole("article", { name: "rollcall" })).toContainText(`:${port}`);
    await expect(row(section(page, "Leaders"), `:${port}`)).toContainText("rollcall-repair");
    await look(page, "services");
  });
});
