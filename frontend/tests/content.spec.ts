import { expect, type Page } from "@playwright/test";
import * as steps from "./support/steps";
import { button, choose, dialog, editor, field, limits, link, look, retype, row, shop } from "./support/steps";
import { test } from "./support/test";

const open = (page: Page, name: string) => page.goto(`/scopes/${shop}?file=${name}`);

const upload = (page: Page, name: string, buffer: Buffer) =>
  field(page, "Upload files").setInputFiles({ name, mimeType: "application/octet-stream", buffer });

test("escapes outlast an edit by key and an edit of the text", async ({ page, site }) => {
  await site.publish(shop, "app.properties", "dir=C:\\\\new\\\\tmp\nx=1\n");
  await open(page, "app.properties");
  await choose(page, "Keys");
  await expect(row(page, "dir")).toContainText("C:\\new\\tmp");
  await steps.setKey(page, "x", "2");
  await look(page, "keys");
  await choose(page, "Text");
  await retype(page, "x=2", "x=3");
  await steps.expectSaved(page);
  await steps.openReview(page);
  await steps.publish(page, "x");
  expect(await site.run("get", shop, "app.properties")).toBe("dir=C:\\\\new\\\\tmp\nx=3\n");
  expect(JSON.parse(await site.run("get", shop, "app.properties", "--keys")).dir).toBe("C:\\new\\tmp");
});

test("a BOM and CRLF outlast an edit, an export and an import", async ({ page, site }) => {
  const edited = "\uFEFF# Cache\r\n\r\n#ttl=5\r\nadded=1\r\nsize=9\r\n";
  await site.publish(shop, "app.properties", "\uFEFF# Cache\r\n\r\nttl=5\r\nsize=9\r\n");
  await site.run("scopes", "create", "shop/2.0/prod");
  await open(page, "app.properties");
  await expect(page.getByText("properties · UTF-8 · BOM · CRLF")).toBeVisible();
  await retype(page, "ttl=5", "#ttl=5\nadded=1");
  await steps.expectSaved(page);
  await steps.openReview(page);
  await steps.publish(page, "No ttl");
  expect(await site.run("get", shop, "app.properties")).toBe(edited);

  await link(page, "Settings").click();
  const zip = await steps.download(button(page, "Export a zip"));
  await page.goto("/scopes/shop/2.0/prod/import");
  await field(page, "Zip file").setInputFiles(zip);
  await expect(editor(page, "app.properties, after")).toContainText("#ttl=5");
  await look(page, "import");
  await steps.publish(page, "Imported");
  expect(await site.run("get", "shop/2.0/prod", "app.properties")).toBe(edited);
  expect(JSON.parse(await site.run("get", "shop/2.0/prod", "app.properties", "--keys"))).toEqual({
    added: "1",
    size: "9",
  });
});

test("GBK is refused until it is declared, and then kept byte for byte", async ({ page, site }) => {
  const gbk = (rest: string) => Buffer.from(`city=\xB1\xB1\xBE\xA9\n${rest}`, "latin1");
  await site.run("scopes", "create", shop);
  const folder = await site.startAgent(shop);
  await page.goto(`/scopes/${shop}`);
  await upload(page, "city.properties", gbk("n=1\n"));
  await button(page, "Add to draft").click();
  await expect(dialog(page).getByRole("alert")).toContainText(/city\.properties:1.*charset/s);
  await look(page, "refused");
  await dialog(page).getByRole("combobox", { name: "Charset" }).fill("gbk");
  await page.getByRole("option", { name: "gbk" }).click();
  await steps.submit(page, "Add to draft");
  await expect(editor(page, "city.properties")).toContainText("city=北京");
  await retype(page, "n=1", "n=2");
  await steps.expectSaved(page);
  await steps.openReview(page);
  await steps.publish(page, "Beijing");
  await folder.expectFile("city.properties", gbk("n=2\n"));
});

test("two who add one key get a conflict, and keep their other changes", async ({ page, site }) => {
  await site.publish(shop, "app.properties", "x=1\ny=1\n");
  await open(page, "app.properties");
  await retype(page, "y=1", "y=7\ntimeout=7");
  await steps.expectSaved(page);
  await site.publish(shop, "app.properties", "timeout=2\nx=2\ny=1\n");
  await steps.openReview(page);
  const sides = editor(page, "app.properties, after");
  await expect(steps.heading(page, "Conflict in app.properties")).toBeVisible();
  await expect(sides).toHaveText(["timeout=2x=2y=1", "x=1y=7timeout=7"]);
  await expect(page.getByText("You have both changed timeout.")).toBeVisible();
  await expect(button(page, "Merge both")).toHaveCount(0);
  await look(page, "conflict");
  await button(page, "Keep my values").click();
  await steps.publish(page, "y");
  expect(await site.run("get", shop, "app.properties")).toBe("x=2\ny=7\ntimeout=7\n");
});

test("a tab that opened an older release is merged with the newer one", async ({ page, context, site }) => {
  await site.publish(shop, "app.properties", "x=1\ny=1\n");
  const second = await context.newPage();
  for (const tab of [page, second]) {
    await open(tab, "app.properties");
    await expect(editor(tab, "app.properties")).toBeVisible();
  }
  await retype(page, "x=1", "x=2");
  await steps.openReview(page);
  await steps.publish(page, "x");

  await retype(second, "y=1", "y=7");
  await steps.openReview(second);
  await expect(editor(second, "app.properties, after")).toHaveText("x=2y=7");
  await steps.publish(second, "y");
  expect(await site.run("get", shop, "app.properties")).toBe("x=2\ny=7\n");
});

test("two tabs that type in one draft are told so", async ({ page, context, site }) => {
  await site.publish(shop, "app.properties", "x=1\ny=1\n");
  const second = await context.newPage();
  await open(page, "app.properties");
  await open(second, "app.properties");
  await expect(editor(second, "app.properties")).toBeVisible();
  await retype(page, "x=1", "x=2");
  await steps.expectSaved(page);
  await retype(second, "y=1", "y=7");
  await expect(second.getByText("Another tab has changed this entry")).toBeVisible();
  await look(second, "other tab");
  await button(second, "Keep this text").click();
  await steps.expectSaved(second);
  await page.reload();
  await expect(editor(page, "app.properties")).toHaveText("x=1y=7");
});

test("syntax and schema errors are marked while typing, and stop a publish", async ({ page, site }) => {
  await site.publish(shop, "app.yaml", "pool: 5\nhost: db\n");
  await page.goto("/schemas/shop");
  await button(page, "Attach a schema").click();
  await field(page, "File name").fill("app.yaml");
  await editor(page, "JSON Schema").fill('{"properties": {"pool": {"maximum": 100}}}');
  await look(page, "schema");
  await button(page, "Save").click();
  await expect(button(page, "Detach")).toBeVisible();

  await open(page, "app.yaml");
  await retype(page, "host: db", "host: [db");
  await expect(page.getByRole("alert")).toContainText(/app\.yaml:3.*expected ',' or ']'/s);
  await retype(page, "host: [db", "host: db");
  await retype(page, "pool: 5", "pool: 500");
  await expect(page.getByRole("alert")).toContainText(/app\.yaml:1.*100/s);
  await expect(page.locator(".cm-lintRange-error").first()).toBeVisible();
  await look(page, "marked");
  await steps.openReview(page);
  await expect(steps.heading(page, "Your draft")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("app.yaml:1");
  await expect(button(page, "Publish to prod")).toHaveCount(0);
  await look(page, "refused");
});

test("a draft outlasts a reload, an expired login and a stopped server", async ({ page, context, site }) => {
  await site.publish(shop, limits, "a=1\nb=1\nc=1\n");
  await open(page, limits);
  page.on("dialog", (leaving) => leaving.accept());
  await retype(page, "a=1", "a=2");
  await page.reload();
  await expect(editor(page, limits)).toContainText("a=2");
  await steps.expectSaved(page);

  await site.stopServer();
  await retype(page, "b=1", "b=2");
  await expect(page.getByText("Not saved yet: kept in this tab")).toBeVisible();
  await expect(page.getByText("The server does not answer", { exact: true })).toBeVisible();
  await look(page, "offline");
  await site.startServer();
  await steps.expectSaved(page);

  await site.stopServer();
  await retype(page, "c=1", "c=2");
  await context.clearCookies();
  await site.startServer();
  await expect(dialog(page)).toContainText("Your login has expired");
  await look(page, "expired");
  await steps.logIn(page, "admin", site.password);
  await steps.expectSaved(page);
  await steps.openReview(page);
  await steps.publish(page, "All three");
  expect(await site.run("get", shop, limits)).toBe("a=2\nb=2\nc=2\n");
});

test("emptying or deleting a file asks first", async ({ page, site }) => {
  await site.publish(shop, limits, "pool.max=5\n");
  await site.publish(shop, "old.txt", "old\n");
  const folder = await site.startAgent(shop);
  await site.expectApplied(shop, 1);
  await open(page, "old.txt");
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Delete…" }).click();
  await expect(dialog(page)).toContainText("has 1 live instance");
  await look(page, "delete");
  await steps.submit(page, "Delete");
  await link(page, limits).click();
  await editor(page, limits).clear();
  await steps.expectSaved(page);
  await steps.openReview(page);
  await expect(page.getByText(`This empties or deletes 2 files: ${limits}, old.txt`)).toBeVisible();
  const consent = page.getByLabel("Yes, take that content from 1 live instance");
  await button(page, "Publish to prod").click();
  await expect(consent).toBeFocused();
  await look(page, "asks");
  expect(await site.run("get", shop, "old.txt")).toBe("old\n");
  await consent.check();
  await steps.publish(page, "Emptied");
  await folder.expectFile(limits, "");
});

test("a password, a private key and a deleted file become secret", async ({ page, site }) => {
  const key = "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5\n";
  await site.publish(shop, "old.key", key, "--unmark-secret", "old.key");
  await site.publish(shop, "db.properties", "user=shop\npassword=opensesame\n");
  await open(page, "db.properties");
  await choose(page, "Keys");
  await expect(link(row(page, "password"), "Move password into a secret")).toBeVisible();
  await look(page, "offer");
  await link(page, "Make password secret").click();
  await expect(button(page, /^Publish to /)).toBeVisible();
  await look(page, "preview");
  await steps.publish(page, "Hide it");
  expect(await site.run("get", shop, "db.properties", "--reveal")).toBe("user=shop\npassword=opensesame\n");

  await open(page, "db.properties");
  await retype(page, "password=", "password=typed");
  await expect(page.getByRole("alert")).toContainText("has text in place of");
  await look(page, "refused");
  await button(page, "Save it as plain text all the same").click();
  await steps.expectSaved(page);
  await upload(page, "copy.txt", Buffer.from("opensesame"));
  await button(dialog(page), "Add to draft").click();
  await field(dialog(page), "Save it as plain text all the same").check();
  await steps.submit(page, "Add to draft");

  await open(page, "old.key");
  await expect(link(page, "Make old.key secret")).toBeVisible();
  await look(page, "flagged");
  await site.run("publish", shop, "--delete", "old.key");
  await page.goto(`/scopes/${shop}/diff`);
  await link(page, "Make its history secret").click();
  await expect(page.getByText("its history becomes secret")).toBeVisible();
  await look(page, "deleted");
  await steps.publish(page, "Hide that too");
  expect(await site.run("diff", shop, "1", "4")).not.toMatch(/opensesame|bm90/);
});
