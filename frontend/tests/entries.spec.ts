import { readFile } from "node:fs/promises";
import { expect, type Locator, type Page } from "@playwright/test";
import * as steps from "./support/steps";
import { button, choose, dialog, editor, field, glance, link, look, retype, row, shop } from "./support/steps";
import { test } from "./support/test";

const base = "base/default/prod";
const team = "team/default/prod";

const open = (page: Page, query: string) => page.goto(`/scopes/${shop}?${query}`);
const listed = (page: Page, name: string) => page.locator(".entry-links a").filter({ hasText: name });
const agree = (page: Page) => dialog(page).getByRole("status").getByRole("checkbox").check();

const upload = (page: Page, name: string, text: string) =>
  field(page, "Upload files").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

async function pick(page: Page, name: string) {
  await listed(page, name).click();
  await expect(steps.heading(page, name)).toBeVisible();
}

async function add(page: Page, what: string) {
  await button(page, "Add").click();
  await page.getByRole("menuitem", { name: what }).click();
}

async function downloaded(page: Page, label: string) {
  await button(page, "More").click();
  return readFile(await steps.download(page.getByRole("menuitem", { name: label, exact: true })), "utf8");
}

async function paste(into: Locator, text: string) {
  await into.page().context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await into.evaluate((_, copied) => navigator.clipboard.writeText(copied), text);
  await into.press("ControlOrMeta+a");
  await into.press("ControlOrMeta+v");
}

/** Has the page ask the server now, as it does when the user comes back to its tab, and else every few seconds. */
const comeBack = (page: Page) => page.evaluate(() => dispatchEvent(new Event("visibilitychange")));

test("overrides say what they override, and go back to inherited in an agent's files", async ({
  page,
  site,
  colleague,
}) => {
  const reference = ["$", "{rollcall:host}"].join("");
  const inherited = `url: db://${reference}\npool: 5\nzones: [a, b]\n`;
  await site.publish(base, "app.yaml", inherited, "--item", "host=base-db");
  await site.publish(base, "motd.txt", "hello\n");
  await site.publish(team, "app.yaml", "pool: 6\n", "--extends", base);
  await site.publish(shop, "motd.txt", "hi\n", "--extends", team);
  const folder = await site.startAgent(shop);

  await open(page, "item=host");
  await button(page, "Override here").click();
  await expect(page.getByText(`overrides ${base}, which has base-db`)).toBeVisible();
  await retype(page, "base-db", "shop-db");
  await steps.expectSaved(page);
  await glance(page, "item");
  await pick(page, "app.yaml");
  await choose(page, "Keys");
  await expect(row(page, "db://shop-db")).toContainText(`this scopethe key is in ${base}through the item host`);
  await expect(row(page, "pool")).toContainText(`${team}overrides ${base}, which has 5`);
  await steps.setKey(page, "pool", "9");
  await steps.setKey(page, "zones[1]", "c");
  await expect(row(page, "pool")).toContainText(`this scopeoverrides ${team}, which has 6`);
  await expect(row(page, "zones[1]")).toContainText(`overrides all of zones in ${base}`);
  await look(page, "keys");
  await steps.openReview(page);
  await steps.publish(page, "Our own");
  await folder.expectFile("app.yaml", "url: db://shop-db\npool: 9\nzones: [a, c]\n");
  await folder.expectFile("motd.txt", "hi\n");
  await open(page, "file=app.yaml&view=delivered");
  await expect(editor(page, "app.yaml")).toContainText("db://shop-db");
  expect(await downloaded(page, "Download as delivered")).toBe("url: db://shop-db\npool: 9\nzones: [a, c]\n");
  await choose(page, "Text");
  expect(await downloaded(page, "Download this scope’s own text")).not.toContain("url");
  expect(await site.run("entries", shop)).toContain(`own over ${base} (base-db)`);
  expect(await site.run("entries", shop, "app.yaml")).toContain(`own; written in ${base}; item host: own over`);
  await page.goto(`/scopes/${shop}/compare?with=${base}&delivered=1`);
  await expect(row(page, "pool")).toContainText(`9 overrides ${team}`);
  await glance(page, "compared");

  const viewer = await colleague("vera", "viewer", shop, { locale: "zh-CN" });
  await open(viewer, "file=app.yaml&view=keys");
  await expect(row(viewer, "pool")).toContainText(`本作用域覆盖 ${team}`);
  await expect(listed(viewer, "motd.txt")).toContainText(`覆盖 ${base}`);
  await expect(viewer.locator("main")).not.toContainText(/base-db|其值为|恢复继承/);
  await glance(viewer, "hidden parent");

  await open(page, "file=app.yaml&view=keys");
  await button(row(page, "zones[1]"), "Back to inherited").click();
  await steps.submit(page, "Back to inherited");
  await expect(row(page, "zones[1]")).toContainText(`b${base}`);
  await pick(page, "host");
  await button(page, "Back to inherited").click();
  await steps.submit(page, "Back to inherited");
  await pick(page, "motd.txt");
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Delete…" }).click();
  await expect(dialog(page)).toContainText(`every instance gets the entry of ${base} instead`);
  await steps.submit(page, "Back to inherited");
  await expect(listed(page, "motd.txt")).toContainText("inherited again");
  await expect(editor(page, "motd.txt")).toHaveText("hello");
  expect(await downloaded(page, "Download")).toBe("hello\n");
  await glance(page, "inherited again");
  expect(await site.run("draft", "show", shop)).toContain(`instances get the one of ${base}`);
  await steps.openReview(page);
  await expect(page.getByText(`motd.txt is inherited from ${base} again`)).toBeVisible();
  await expect(page.getByText("This empties or deletes")).toHaveCount(0);
  await glance(page, "review");
  await steps.publish(page, "Back");
  await folder.expectFile("app.yaml", "url: db://base-db\npool: 9\nzones: [a, b]\n");
  await folder.expectFile("motd.txt", "hello\n");
});

test("values keep their lines, and a secret file lists what it inherits", async ({ page, site }) => {
  const pem = "-----BEGIN PRIVATE KEY-----\nbm90IGEg\na2V5\n-----END PRIVATE KEY-----\n";
  await site.publish(base, "db.yaml", "user: base-user\nport: 1\n");
  await site.publish(base, "vault.yaml", "token: base-token\n", "--mark-secret", "vault.yaml");
  await site.publish(shop, "db.yaml", "user: me\n", "--extends", base, "--mark-secret", "db.yaml");
  await site.publish(shop, "vault.yaml", "ttl: 5\n", "--unmark-secret", "vault.yaml");
  await site.publish(shop, "a.json", '{"banner": " one\\r\\ntwo"}', "--secret", "old=x", "--item", "plain=x");

  await open(page, "file=db.yaml&view=keys");
  await button(page, "Reveal").click();
  await expect(row(page, "port")).toContainText(base);
  await expect(row(page, "user")).toContainText("which has base-user");
  await site.publish(shop, "db.yaml", "user: other\n");
  await comeBack(page);
  await expect(page.getByText("This is from r3, and stays while you work on it")).toBeVisible();
  await expect(page.getByRole("table")).not.toContainText("other");
  await glance(page, "revealed");
  await open(page, "file=vault.yaml&view=keys");
  await expect(page.getByText("so what it inherits is not shown")).toBeVisible();
  await button(page, "Reveal").click();
  await expect(row(page, "token")).toContainText("base-token");
  expect(await site.run("entries", shop, "vault.yaml", "--reveal")).toMatch(/base-token +base\/default\/prod/);

  await add(page, "New item");
  await dialog(page).getByRole("textbox", { name: "Key" }).fill("tls.key");
  await paste(field(dialog(page), "Value"), pem);
  await field(dialog(page), "Secret").check();
  await expect(dialog(page)).toContainText(`4 lines · ${pem.length} characters · ends with a line break`);
  await expect(field(dialog(page), "Value")).toHaveCSS("-webkit-text-security", "disc");
  await look(page, "pasted");
  await steps.submit(page, "Add to draft");

  await pick(page, "old");
  await button(page, "Replace the value").click();
  await paste(dialog(page).getByRole("textbox"), " a\r\nb\n");
  await page.keyboard.type("c ");
  await expect(dialog(page)).toContainText("CRLF + LF · starts with white space · ends with white space");
  await steps.submit(page, "Add to draft");

  await pick(page, "plain");
  await paste(editor(page, "plain"), "x\r\ny ");
  await steps.expectSaved(page);

  await open(page, "file=a.json&view=keys");
  await button(page, "Edit banner").click();
  await field(dialog(page), "Value").press("ControlOrMeta+End");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("three");
  await steps.submit(page, "Add to draft");
  await steps.expectSaved(page);
  const drafted = (name: string) => site.run("get", shop, name, "--draft", "--reveal");
  expect(await Promise.all(["tls.key", "old", "plain", "a.json"].map(drafted))).toEqual([
    pem,
    " a\r\nb\nc ",
    "x\r\ny ",
    '{"banner": " one\\r\\ntwo\\r\\nthree"}',
  ]);
});

test("an upload, an import and a dialog undo no colleague's release unasked", async ({ page, site, colleague }) => {
  await site.publish(shop, "app.properties", "x=1\ny=1\n", "--secret", "pw=one");
  await site.publish(shop, "note.txt", "one\n");
  const bob = await colleague("bob", "publisher", shop);
  await page.goto(`/scopes/${shop}/settings`);
  await steps.download(button(page, "Export a zip"));
  await open(page, "file=app.properties");
  await button(page, "More").click();
  await steps.download(page.getByRole("menuitem", { name: "Download" }));
  await open(bob, "file=app.properties&view=keys");
  await steps.setKey(bob, "x", "2");
  await steps.openReview(bob);
  await steps.publish(bob, "Hotfix");

  await page.reload();
  await upload(page, "app.properties", "x=1\ny=7\n");
  await expect(dialog(page)).toContainText("Last changed by bob in r3");
  await expect(dialog(page)).toContainText("Your copy may be from r2");
  await expect(editor(page, "app.properties, after")).toHaveText("x=2y=1");
  await look(page, "upload");
  await agree(page);
  await steps.submit(page, "Add to draft");
  await expect(editor(page, "app.properties")).toHaveText("x=2y=7");
  await upload(page, "app.properties", "x=1\ny=8\n");
  await expect(dialog(page)).toContainText("Your draft’s change to it is lost.");
  await agree(page);
  await dialog(page).getByLabel("Overwrite them").check();
  await steps.submit(page, "Add to draft");
  await expect(editor(page, "app.properties")).toHaveText("x=1y=8");

  await site.publish(shop, "note.txt", "two\n");
  await comeBack(page);
  await expect(page.getByText("r4")).toBeVisible();
  await upload(page, "note.txt", "mine\n");
  await agree(page);
  await steps.submit(page, "Add to draft");
  await pick(page, "pw");
  await button(page, "Replace the value").click();
  await dialog(page).getByRole("textbox").fill("mine");
  await site.run("publish", shop, "--secret", "pw=two");
  await steps.submit(page, "Add to draft");
  const draft = JSON.parse(await site.run("draft", "show", shop, "--json"));
  expect(draft.changes.map(({ conflict }: { conflict: boolean }) => conflict)).toEqual([false, true, true]);

  await page.goto(`/scopes/${shop}/import`);
  const buffer = await site.zip({ "app.properties": "x=1\ny=9\n" });
  await field(page, "Zip file").setInputFiles({ name: "old.zip", mimeType: "application/zip", buffer });
  await expect(page.getByText("Your copy may be from r2")).toBeVisible();
  await expect(button(page, /^Publish to /)).toBeVisible();
  await glance(page, "import");
  await steps.publish(page, "Imported");
  expect(await site.run("get", shop, "app.properties")).toBe("x=2\ny=9\n");
  await page.goto(`/scopes/${shop}/import`);
  await field(page, "Zip file").setInputFiles({ name: "old.zip", mimeType: "application/zip", buffer });
  await expect(page.getByText("Your copy may be from r2")).toBeVisible();

  await page.goto("/import");
  const tree = await site.zip({ [`${shop}/note.txt`]: "three\n" });
  await field(page, "Zip file").setInputFiles({ name: "tree.zip", mimeType: "application/zip", buffer: tree });
  await expect(editor(page, "note.txt, before")).toHaveText("two");
  await site.publish(shop, "note.txt", "hotfix\n");
  await button(page, /^Publish /).click();
  await expect(page.getByText("someone has published since the preview")).toBeVisible();
  await expect(editor(page, "note.txt, before")).toHaveText("hotfix");
  await button(page, /^Publish /).click();
  await expect(page.getByLabel("I have looked at the new preview")).toBeFocused();
  expect(await site.run("get", shop, "note.txt")).toBe("hotfix\n");
});

test("a local copy stays as old as it is, through uploads and renames", async ({ page, site }) => {
  const refer = (item: string) => ["$", `{rollcall:${item}}`].join("");
  const copy = (rest: string) => `u=${refer("k")}\n${rest}\n`;
  const drafted = (name: string) => site.run("get", shop, name, "--draft");
  async function replaceWith(text: string) {
    await upload(page, "f.properties", text);
    await agree(page);
    await steps.submit(page, "Add to draft");
  }
  async function publishDraft() {
    await steps.openReview(page);
    await steps.publish(page, "Uploaded");
    await open(page, "file=f.properties");
  }
  await site.publish(shop, "f.properties", copy("a=1\nb=1"), "--item", "k=v");
  await open(page, "file=f.properties");
  await downloaded(page, "Download");
  await replaceWith(copy("a=2\nb=1"));
  await publishDraft();

  // The copy is now r2, so its next change to that key meets no conflict.
  await editor(page, "f.properties").click();
  await site.run("set", shop, "f.properties", "hotfix", "on");
  await site.run("rename", shop, "k", "k2");
  await comeBack(page);
  await expect(page.getByText("The scope is now at r4")).toBeVisible();
  await paste(editor(page, "f.properties"), copy(`b=${refer("typo")}`));
  await expect(page.getByText(`${refer("typo")} names no item`)).toBeVisible();
  await expect(page.getByText(`${refer("k")} names no item`)).toHaveCount(0);
  await steps.expectSaved(page);
  await replaceWith(copy("a=3\nb=1"));
  await publishDraft();
  await replaceWith(copy("a=3\nb=2"));
  expect(await drafted("f.properties")).toBe("u=v\na=3\nb=2\nhotfix=on\n");

  await site.run("set", shop, "f.properties", "b", "99");
  await page.reload();
  await expect(listed(page, "f.properties")).toContainText("in conflict");
  await expect(page.getByText("This shows r2 with your changes")).toBeVisible();
  await glance(page, "conflict");
  await link(page, "Settle the conflict").click();
  await button(page, /^Take their/).click();
  await expect(page.getByText("Conflict in f.properties")).toHaveCount(0);
  await site.run("draft", "discard", shop);

  await site.run("rename", shop, "f.properties", "z.properties");
  await site.publish(shop, "f.properties", "other=1\n");
  await open(page, "file=f.properties");
  await upload(page, "f.properties", copy(`a=3\nb=1\nc=${refer("k")}`));
  await expect(dialog(page)).toContainText("f.properties has been renamed to z.properties");
  await expect(dialog(page)).toContainText("z.properties Last changed by");
  await glance(page, "renamed");
  await agree(page);
  await steps.submit(page, "Add to draft");
  await expect(editor(page, "z.properties")).toContainText(`c=${refer("k2")}`);
  await expect(editor(page, "z.properties")).toContainText("b=99");
  await upload(page, "f.properties", "mine=1\n");
  await dialog(page).getByLabel("Use the old name").check();
  await expect(dialog(page)).toContainText("f.properties Last changed by");
  await agree(page);
  await steps.submit(page, "Add to draft");
  expect(await drafted("f.properties")).toBe("mine=1\n");
  expect(await drafted("z.properties")).toContain("hotfix=on");
});

test("an open entry follows releases, asks before it replaces, and marks its errors", async ({ page, site }) => {
  await site.publish(base, "app.yaml", "max-pool: 5\ncache:\n  ttl: 9\n", "--item", "rate=1");
  await site.publish(shop, "app.yaml", "x: 1\ndb:\n  host: h\n", "--extends", base);
  await open(page, "item=rate");
  await expect(editor(page, "rate")).toHaveText("1");
  await site.run("publish", base, "--item", "rate=2");
  await comeBack(page);
  await expect(editor(page, "rate")).toHaveText("2");

  await pick(page, "app.yaml");
  await expect(editor(page, "app.yaml")).toContainText("x: 1");
  await site.run("set", shop, "app.yaml", "x", "2");
  await comeBack(page);
  await expect(editor(page, "app.yaml")).toContainText("x: 2");
  await retype(page, "host: h", "host: ty");
  await site.run("set", shop, "app.yaml", "x", "3");
  await comeBack(page);
  await expect(page.getByText("This is from r3, and stays while you work on it")).toBeVisible();
  await page.keyboard.type("ped");
  await steps.expectSaved(page);
  await glance(page, "held");
  await choose(page, "Keys");
  await expect(row(page, /^x/)).toContainText("3");
  await expect(row(page, "db.host")).toContainText("typed");

  await button(page, "Add a key").click();
  const key = dialog(page).getByRole("textbox", { name: "Key" });
  await field(dialog(page), "Value").fill("500");
  await key.fill("cache");
  await button(dialog(page), "Add to draft").click();
  await expect(dialog(page)).toContainText("cache.ttl = 9");
  await key.fill("maxPool");
  await button(dialog(page), "Add to draft").click();
  await expect(button(dialog(page), "Set max-pool instead")).toBeVisible();
  await glance(page, "spelling");
  await button(dialog(page), "Set max-pool instead").click();
  await expect(dialog(page)).toContainText(`max-pool = 5 Inherited from ${base}`);
  await button(dialog(page), "Add to draft").click();
  await expect(dialog(page).getByRole("checkbox")).toBeFocused();
  const schema = { required: ["region"], properties: { "max-pool": { maximum: 100 }, db: { type: "string" } } };
  await site.api("PUT", "apps/shop/schemas", { file: "app.yaml", text: JSON.stringify(schema) });
  await agree(page);
  await steps.submit(page, "Add to draft");
  await expect(row(page, "max-pool")).toContainText("100");
  await expect(row(page, "db.host")).toContainText("wants string");
  await expect(row(page, "region")).toContainText("which is missing");
  await expect(row(page, /^x/)).not.toHaveAttribute("data-tone");
  await look(page, "marked");
  await steps.setKey(page, "region", "eu");
  await expect(row(page, "region")).not.toHaveAttribute("data-tone");
  await site.publish(shop, "twice.properties", "a=1\nb=1\na=2\n");
  await open(page, "file=twice.properties&view=keys");
  await expect(row(page, /^a/)).toHaveAttribute("data-tone", "warn");

  await add(page, "New item");
  await dialog(page).getByRole("textbox", { name: "Key" }).fill("rate");
  await expect(dialog(page)).toContainText(`rate is inherited from ${base}, and this overrides it2`);
  await button(dialog(page), "Cancel").click();
  await open(page, "file=rate"); // as a finding about the item links to it
  await expect(page).toHaveURL(/\?item=rate$/);
  await expect(link(page, `Edit in ${base}`)).toBeVisible();
});
