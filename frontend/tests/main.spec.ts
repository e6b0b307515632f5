import { expect, type Page } from "@playwright/test";
import type { Site } from "./support/site";
import * as steps from "./support/steps";
import { button, limits, link, look, shop } from "./support/steps";
import { test } from "./support/test";

const file = (max: number) => `# Größe\r\npool.max = ${max}\r\n\r\ndir=C:\\\\new\\\\tmp`;

/** Logs in beside an agent and an SDK program, and returns the two halves of the job. */
async function begin(page: Page, site: Site) {
  await site.publish(shop, limits, file(5));
  const folder = await site.startAgent(shop, "--instance", "sidecar");
  const maxConns = await site.startService(shop, "--instance", "web");
  await site.expectApplied(shop, 2);
  await page.goto("/");
  await steps.logIn(page, "admin", site.password);
  await link(page, shop).click();

  async function expectEverywhere(max: number, revision: number, watch: string) {
    await steps.expectAllApplied(page, 2);
    await folder.expectFile(limits, file(max));
    expect(await maxConns()).toBe(max);
    for (const instance of ["sidecar", "web"]) {
      const line = page.getByRole("row").filter({ has: link(page, instance) });
      await expect(line).toContainText(new RegExp(`applied\\s*r${revision}.*${watch}`));
    }
  }

  return {
    async edit(watch: string) {
      await steps.retype(page, "pool.max = 5", "pool.max = 9");
      await steps.openReview(page);
      await expect(steps.editor(page, `${limits}, after`)).toContainText("pool.max = 9");
      await expect(page.getByText("This reaches 2 live instances.")).toBeVisible();
      await steps.publish(page, "More connections");
      await expectEverywhere(9, 2, watch);
    },
    async rollBack(watch: string) {
      await link(page, "History").click();
      await link(page, "Roll back to r1…").click();
      await expect(steps.editor(page, `${limits}, after`)).toContainText("pool.max = 5");
      await button(page, "Roll prod back to r1").click();
      await expectEverywhere(5, 3, watch);
    },
  };
}

const expectZnode = (site: Site, revision: number) =>
  expect.poll(() => site.readZnode(`/shop_1.0_prod/file/${limits}`)).toBe(String(revision));

test.describe("an edit reaches the agent and the SDK, and a rollback undoes it", () => {
  test.use({ loggedIn: false });

  test("on the embedded default", async ({ page, site }) => {
    const job = await begin(page, site);
    await job.edit("stream");
    await look(page, "roll call");
    await job.rollBack("stream");
  });

  test.describe(() => {
    test.use({ installation: "production" });
    test("on PostgreSQL and ZooKeeper", async ({ page, site }) => {
      const job = await begin(page, site);
      await expectZnode(site, 1);
      await job.edit("zookeeper");
      await expectZnode(site, 2);
      await job.rollBack("zookeeper");
      await expectZnode(site, 3);
    });
  });

  test.describe(() => {
    test.use({ installation: "ownZooKeeper" });
    test("with ZooKeeper stopped halfway", async ({ page, site }) => {
      const job = await begin(page, site);
      await job.edit("zookeeper");
      await expectZnode(site, 2);
      await site.stopZooKeeper();
      await job.rollBack("stream");
      await link(page, "Home").click();
      await link(page, "ZooKeeper cannot be reached").click();
      await expect(steps.section(page, "ZooKeeper")).toContainText("Publishing goes on");
    });
  });
});
