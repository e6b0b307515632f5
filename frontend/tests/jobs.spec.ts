// Each test is one job, done as a user would do it.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { Folder } from "./support/site";
import * as steps from "./support/steps";
import { button, dialog, field, heading, limits, link, look, row, section, shop } from "./support/steps";
import { test } from "./support/test";

test.describe(() => {
  test.use({ loggedIn: false, permissions: ["clipboard-read", "clipboard-write"] });

  test("from an empty install to the first instance", async ({ page, context, site }, info) => {
    const files = { [limits]: "pool.max=5\r\n", "conf/app.yaml": "debug: false\n", ".DS_Store": "litter" };
    const source = info.outputPath("config");
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(source, name)), { recursive: true });
      await writeFile(join(source, name), content);
    }
    await page.goto("/");
    await steps.logIn(page, "admin", "not the password");
    await expect(page.getByRole("alert")).toHaveText("The user name or the password is wrong.");
    await look(page, "1 login");
    await steps.logIn(page, "admin", site.password);
    await expect(page.getByText("Nothing is published yet")).toBeVisible();
    await look(page, "2 home");
    await link(page, "Create a scope").click();
    await page.getByRole("combobox", { name: "App" }).fill("shop");
    await page.getByRole("combobox", { name: "Env" }).fill("prod");
    await look(page, "3 create");
    await button(page, "Create").click();
    await expect(page.getByText("This scope is empty")).toBeVisible();
    await look(page, "4 empty");

    // Only the browser's own protocol can drop a real folder.
    const browser = await context.newCDPSession(page);
    const data = { items: [], files: [source], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await browser.send("Input.dispatchDragEvent", { type, x: 700, y: 260, data });
    }
    await expect(dialog(page)).toContainText("Upload 2 files");
    await look(page, "5 upload");
    await steps.submit(page, "Add to draft");
    await expect(steps.editor(page, "conf/app.yaml")).toContainText("debug: false");
    await look(page, "6 draft");
    await steps.openReview(page);
    await field(page, "Message").waitFor();
    await look(page, "7 review");
    await steps.publish(page, "First files");
    await link(page, "Connect an instance").waitFor();
    await look(page, "8 published");
    await link(page, "Connect an instance").click();
    await button(page, "Create a token").click();
    await expect(page.getByText("is in the command below")).toBeVisible();
    await button(page.getByRole("figure", { name: "Agent command" }), "Copy").click();
    const copied = () => page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(copied, "the clipboard").toContain(`ROLLCALL_SERVER=${site.url}`);
    const home = await site.paste(await copied());
    await expect(page.getByText("1 instance is connected")).toBeVisible();
    await look(page, "9 connected");
    const folder = new Folder(join(home, "config"));
    await folder.expectFile(limits, files[limits]);
    await folder.expectFile("conf/app.yaml", files["conf/app.yaml"]);

    await link(page, "Tokens").click();
    await button(row(page, "shop-prod"), "Revoke").click();
    await expect(dialog(page)).toContainText("1 live instance uses it.");
  });
});

test("find a key, change it in production, have it approved on a phone, and publish", async ({ site, colleague }) => {
  await site.publish(shop, limits, "pool.max=20\npool.timeout=5s\n");
  await site.api("PUT", "protections", { scope: "*/*/prod" });
  await site.startFleet(shop, 8);
  const alice = await colleague("alice", "editor", "shop/*/*");
  const bob = await colleague("bob", "publisher", "shop/*/*", { viewport: steps.phone, hasTouch: true });

  await alice.goto("/");
  await button(alice, "Go to a scope or key").click();
  await steps.typeInPalette(alice, "pool.max");
  await alice.getByRole("option", { name: /^pool\.max/ }).click();
  await steps.setKey(alice, "pool.max", "50");
  await steps.openReview(alice);
  await expect(alice.getByText("This changes a protected scope")).toBeVisible();
  await field(alice, "All at once").check();
  await look(alice, "1 ask");
  await steps.askForReview(alice, "More connections for the sale");
  await expect(alice.getByText("It waits for a publisher other than its author.")).toBeVisible();
  await expect(button(alice, "Approve")).toHaveCount(0);
  await look(alice, "2 asked");
  expect(await site.run("get", shop, limits)).toContain("pool.max=20");

  await bob.goto("/");
  await link(section(bob, "Waiting for you"), "Review…").waitFor();
  await look(bob, "3 waiting");
  await link(bob, "Review…").tap();
  await expect(steps.editor(bob, `${limits}, after`)).toContainText("pool.max=50");
  await expect(bob.getByText("This reaches 8 live instances.")).toBeVisible();
  await field(bob, "Comment").fill("The database can take it");
  await look(bob, "4 approve");
  await button(bob, "Approve").tap();
  await expect(section(bob, "Discussion").getByRole("article")).toHaveText([/bobapproved.*can take it/]);

  await link(alice, "Home").click();
  await link(section(alice, "Waiting for you"), "Publish…").click();
  await button(alice, "Publish to prod").waitFor();
  await look(alice, "5 approved");
  await button(alice, "Publish to prod").click();
  await steps.expectAllApplied(alice, 8);
  await expect(link(alice, "change request #1")).toBeVisible();
  expect(await site.run("get", shop, limits)).toBe("pool.max=50\npool.timeout=5s\n");
});

test("roll out in stages, and watch a bad release turn back", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=20\npool.timeout=5s\n");
  await site.startFleet(shop, 20);

  async function stage(max: string) {
    await steps.draftMax(page, max);
    await field(page, "In stages").check();
    await field(page, "Bake each stage (seconds)").fill("0");
    await expect(row(page, "10%")).toContainText("2 / 20");
  }

  await stage("500");
  await look(page, "1 plan");
  await steps.publish(page, "Far more connections");
  await expect(heading(page, "r2 turned back")).toBeVisible();
  await expect(section(page, "Why it was rejected")).toContainText("pool.max is 500, but the database allows 100");
  await expect(page.getByText("It was offered to 1 instance,")).toBeVisible();
  await look(page, "2 turned back");
  await link(page, "Home").click();
  await expect(section(page, "Needs attention")).toContainText("pool.max is 500");
  await look(page, "3 home");

  await stage("50");
  await field(page, "Wait for a person after each stage").check();
  await steps.publish(page, "More connections for the sale");
  await expect(heading(page, "1 of 20 applied")).toBeVisible();
  await button(page, "Next stage").click();
  await expect(heading(page, "2 of 20 applied")).toBeVisible();
  await button(page, "Next stage").waitFor();
  await look(page, "4 waiting");
  await button(page, "Next stage").click();
  await steps.expectAllApplied(page, 20);
  await expect(page.getByRole("img", { name: "Share applied over time" })).toBeVisible();
  await look(page, "5 done");
  await link(page, "History").click();
  await expect(page.getByRole("article", { name: `${shop} r2` })).toContainText("turned back");
  await look(page, "6 history");
});

test.describe(() => {
  test.use({ viewport: steps.phone, hasTouch: true });

  test("in an incident, see the last hour and roll back from a phone", async ({ page, site }) => {
    await site.publish("search/prod", "app.yaml", "shards: 4\n");
    await site.publish(shop, limits, "pool.max=20\n");
    const folder = await site.startAgent(shop);
    await site.expectApplied(shop, 1);
    await site.publish(shop, limits, "pool.max=2\n", "-m", "Save connections");
    await site.publish("search/prod", "app.yaml", "shards: 8\n", "-m", "More shards");
    await page.goto("/");
    await link(page, "All changes").waitFor();
    await look(page, "1 home");

    await link(page, "All changes").tap();
    await expect(heading(page, "Changes")).toBeVisible();
    await expect(page.getByRole("article")).toHaveText([/More shards/, /Save connections/, /shop/, /search/]);
    await look(page, "2 changes");
    await link(page.getByRole("article", { name: `${shop} r2` }), "Roll back…").tap();
    await expect(steps.editor(page, `${limits}, after`)).toContainText("pool.max=20");
    await expect(page.getByText("This reaches 1 live instance.")).toBeVisible();
    await look(page, "3 preview");
    await button(page, "Roll prod back to r1").tap();

    await steps.expectAllApplied(page, 1);
    await look(page, "4 done");
    await folder.expectFile(limits, "pool.max=20\n");
  });
});

test("compare staging with production, and promote a part", async ({ page, site }) => {
  await site.publish("shop/1.0/staging", "app.yaml", "db: staging-db\npool: 30\nretries: 5\nid: '7'\ncheckout: v2\n");
  await site.publish(shop, "app.yaml", "# Production\ndb: prod-db\npool: 20 # measured\nretries: 3\nid: 7\n");
  await page.goto("/scopes");
  await link(page, shop).waitFor();
  await look(page, "1 scopes");
  await link(page, "Envs side by side").click();
  await expect(row(page, "retries")).toContainText(/5\s*3/);
  await expect(row(page, "(string)")).toContainText("7(number)");
  await look(page, "2 envs");
  await link(page, "Promote from staging to prod…").click();
  await button(row(page, "prod-db"), "Mark as specific to prod").click();
  await expect(field(page, "Promote db")).toBeDisabled();
  await field(page, "Promote pool").check();
  await field(page, "Promote checkout").check();
  await look(page, "3 pick");
  await button(page, "Promote 2 changes to prod…").click();
  await expect(steps.editor(page, "app.yaml, after")).toContainText("checkout: v2");
  await look(page, "4 preview");
  await steps.publish(page, "Checkout v2");
  expect(await site.run("get", shop, "app.yaml")).toBe(
    "# Production\ndb: prod-db\npool: 30 # measured\nretries: 3\nid: 7\ncheckout: v2\n",
  );
});

test("rotate a secret that many apps share", async ({ page, site }) => {
  const folders = [];
  await site.run("publish", "shared/prod", "--secret", "db.password=old-sesame", "--create");
  for (const app of ["billing", "search", "shop", "stock"]) {
    await site.publish(
      `${app}/prod`,
      "db.properties",
      `password=\${rollcall:db.password}\n`,
      "--extends",
      "shared/prod",
    );
    folders.push(await site.startAgent(`${app}/prod`));
    await site.expectApplied(`${app}/prod`, 1);
  }
  const answers: Promise<string>[] = [];
  page.on("response", (response) => {
    if (response.url().includes("/api/")) answers.push(response.text().catch(() => ""));
  });
  await page.goto("/");
  await button(page, "Go to a scope or key").click();
  await steps.typeInPalette(page, "db.password");
  await expect(page.getByRole("option", { selected: true })).toContainText("shared/default/prod");
  await look(page, "1 palette");
  await page.keyboard.press("Enter");
  await expect(heading(page, "Used by 4 published files")).toBeVisible();
  await look(page, "2 secret");
  await button(page, "Replace the value").click();
  await field(page, "New value").fill("new-sesame");
  await steps.submit(page, "Add to draft");
  await steps.openReview(page);
  await expect(page.getByText("This reaches 4 live instances in 5 scopes.")).toBeVisible();
  await look(page, "3 review");
  await steps.publish(page, "Quarterly rotation");
  await expect(page.getByText("4 of 4 applied, in 4 scopes")).toBeVisible();
  await look(page, "4 done");
  for (const folder of folders) await folder.expectFile("db.properties", "password=new-sesame\n");
  expect((await Promise.all(answers)).join()).not.toContain("sesame");

  await link(page, "Entries").click();
  await button(page, "Reveal").click();
  await expect(steps.editor(page, "db.password")).toHaveText("new-sesame");
});

test("find why one host differs, and who changed a key", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=20\npool.timeout=5s\n", "-m", "First");
  await site.startFleet(shop, 5);
  const check = "grep -qx pool.max=20 limits.properties || { echo this host has too little memory; exit 1; }";
  await site.startAgent(shop, "--instance", "small-host", "--check", check);
  await site.expectApplied(shop, 6);
  await site.run("set", shop, limits, "pool.max", "80", "-m", "Ready for the sale");
  await site.run("set", shop, limits, "pool.timeout", "9s", "-m", "Slow database");

  await page.goto("/");
  await link(section(page, "Needs attention"), "1 rejected").waitFor();
  await look(page, "1 home");
  await link(section(page, "Needs attention"), "1 rejected").click();
  await expect(heading(page, "5 of 6 applied, 1 rejected")).toBeVisible();
  await look(page, "2 roll call");
  await link(section(page, "Instances"), "small-host").click();
  await expect(dialog(page)).toContainText("It rejected r3, and keeps running r1");
  await expect(dialog(page)).toContainText("this host has too little memory");
  await expect(steps.editor(page, `${limits}, after`)).toContainText("pool.max=80");
  await look(page, "3 instance");
  await page.goBack();
  await expect(dialog(page)).toHaveCount(0);

  await link(page, "Entries").click();
  await steps.choose(page, "Keys");
  await link(page, "Who changed pool.max").click();
  await expect(page.getByRole("article")).toHaveText([/Ready for the sale.*admin/, /First/]);
  await look(page, "4 who");
});

test("nginx's own message shows when it rejects a release", async ({ page, site }) => {
  const nginx = await site.program("nginx");
  const good = "pid nginx.pid;\nerror_log stderr;\nevents {}\n";
  await site.publish(shop, "nginx.conf", good);
  const folder = await site.startAgent(shop, "--check", `${nginx} -t -e /dev/null -p "$PWD" -c nginx.conf`);
  await site.expectApplied(shop, 1);
  await page.goto(`/scopes/${shop}`);
  await steps.retype(page, "events {}", "evnets {}");
  await steps.openReview(page);
  await field(page, "Do not undo this by itself").check();
  await steps.publish(page, "A typo");
  await expect(heading(page, "0 of 1 applied, 1 rejected")).toBeVisible();
  await expect(section(page, "Why it was rejected")).toContainText('unknown directive "evnets"');
  await folder.expectFile("nginx.conf", good);
});
