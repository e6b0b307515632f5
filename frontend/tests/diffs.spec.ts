import { expect, type Locator, type Page } from "@playwright/test";
import type { Site } from "./support/site";
import * as steps from "./support/steps";
import { button, editor, limits, look, phone, section, shop } from "./support/steps";
import { test } from "./support/test";

const parent = "common/default/prod";
const file = (name: string, text: string) => ({ kind: "file", name, text });
const entry = (within: Page | Locator, name: string) => within.getByRole("group", { name, exact: true }).first();
const wholeTexts = (within: Page | Locator) => button(within, "Show the whole texts");

/** Saves a draft of the logged-in admin's, and opens its preview. */
async function openDraft(site: Site, scope: string, page: Page, ...changes: object[]) {
  await site.api("PUT", `scopes/${scope}/draft`, { changes });
  await page.goto(`/scopes/${scope}/publish`);
}

async function lookWideAndNarrow(page: Page, name: string) {
  const wide = page.viewportSize() ?? phone;
  await page.evaluate(() => scrollTo(0, 0));
  await look(page, name);
  await page.setViewportSize(phone);
  await look(page, `${name} narrow`);
  await page.setViewportSize(wide);
}

/** Keeps requests waiting until the returned function says what becomes of them. */
async function holdBack(page: Page, url: string, times?: number) {
  let settle = (_fate: "abort" | "continue") => {};
  const fate = new Promise<"abort" | "continue">((resolve) => {
    settle = resolve;
  });
  await page.route(url, async (route) => route[await fate](), { times });
  return settle;
}

test("a diff that many scopes get is shown once, and one that differs is shown apart", async ({ page, site }) => {
  const limitsWith = (max: number) => `pool.max=${max}\na=1\nb=1\nc=1\nd=1\n`;
  const child = (app: string, ...changes: object[]) => ({ scope: `${app}/default/prod`, extends: [parent], changes });
  await site.api("POST", "apply", {
    scopes: [
      { scope: parent, changes: [file(limits, limitsWith(10)), file("motd.txt", "hello\n")] },
      // Its own key is too far from the change to be in the diff.
      child("app00", file(limits, "d=far\n")),
      ...Array.from({ length: 29 }, (_, n) => child(`app${n + 10}`)),
      child("odd1", file(limits, "a=near\n")),
      child("odd2", file(limits, "a=near\n")),
    ],
  });
  await site.api("PUT", "protections", { scope: "app*/*/prod" });
  await site.run("plan", "set", "prod", "--stages", "1,100%");
  await site.startFleet("app10/default/prod", 2);
  await openDraft(site, parent, page, file(limits, limitsWith(20)), file("motd.txt", "welcome\n"));

  const same = section(page, "30 more scopes get the same diff");
  const others = section(page, "2 more scopes change");
  async function expectEachDiffOnce() {
    await expect(editor(page, `${limits}, after`)).toHaveText([/pool.max=20a=1/, /pool.max=20a=near/]);
    await expect(editor(page, "motd.txt, after")).toHaveText(["welcome"]);
    await expect(entry(others, "motd.txt")).toContainText(`The same diff as in ${parent}.`);
    await expect(steps.heading(others, "1 more scope gets the same diff")).toBeVisible();
    await expect(button(others, /^odd2/)).toBeVisible();
    await expect(same).toContainText(/30 protected · \d+ in stages · 2 instances/);
    await expect(button(same, /^app/)).toHaveCount(10);
    await expect(button(same, /^app10/)).toContainText(/protected2 instances · 1 → 100%/);
  }
  await expectEachDiffOnce();
  await expect(page.getByText("This reaches 2 live instances in 33 scopes.")).toBeVisible();
  await lookWideAndNarrow(page, "preview");
  await button(same, "Next page").click();
  await expect(button(same, /^app19/)).toBeVisible();

  await steps.askForReview(page, "Twenty");
  await expectEachDiffOnce();
  await button(same, /^app00/).click();
  await button(entry(same, limits), "Show it here").click();
  await expect(entry(same, limits)).toContainText("+pool.max=20");
  await expect(entry(same, limits)).not.toContainText("d=far");
  await wholeTexts(same).click();
  await expect(editor(same, `${limits}, after`)).toContainText("d=far");

  // Coming back to a tab reads it again, without the wait for the next poll.
  await site.run("review", "comment", "1", "-m", "Seen");
  await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await expect(section(page, "Discussion")).toContainText("Seen");
  await expect(editor(same, `${limits}, after`)).toContainText("d=far");
  await lookWideAndNarrow(page, "request");
  await steps.choose(entry(same, limits), "By key");
  await expect(steps.row(same, "pool.max")).toHaveText("pool.max1020");
});

test("scopes that get a new secret are listed together, with no claim about its value", async ({ page, site }) => {
  await site.run("publish", parent, "--create", "--secret", "key=old");
  const changes = [file("db.properties", `key=$\{rollcall:key}\n`)];
  const scopes = ["a", "b", "c"].map((app) => ({ scope: `${app}/default/prod`, extends: [parent], changes }));
  await site.api("POST", "apply", { scopes });
  await openDraft(site, parent, page, { kind: "item", name: "key", text: "new" });
  const others = section(page, "3 more scopes change");
  await expect(others.getByText("a secret in it changes")).toHaveCount(1);
  await expect(steps.heading(others, "2 more scopes get the same diff")).toBeVisible();
  await expect(others).toContainText("can differ between these scopes");
  await expect(wholeTexts(page)).toHaveCount(0);
});

// Both sides of the first file leave less of an answer's 2 MiB than one side of a later file needs.
const filler = (lines: number) => `${"x".repeat(99)}\n`.repeat(lines);
const large = (top: string) => file("a.txt", `${top}\n${filler(10_400)}`);
const later = (top: string, bottom = "end") => file("b.txt", `${top}\n${filler(200)}${bottom}\n`);
const release = (site: Site, ...changes: object[]) =>
  site.api("POST", `scopes/${shop}/releases`, { create: true, changes });

test("texts that an answer leaves out are fetched on demand, and only for the diff shown", async ({ page, site }) => {
  await release(site, large("one"), later("one"), file("c.txt", filler(200)), file("d.txt", `top\n${filler(200)}`));
  await openDraft(
    site,
    shop,
    page,
    large("two"),
    later("two"),
    file("c.txt", ""),
    file("d.txt", `top\r\n${filler(200)}`),
  );
  const [withheld, emptied] = [entry(page, "b.txt"), entry(page, "c.txt")];
  await expect(withheld).toContainText("+two");
  await expect(wholeTexts(emptied)).toBeVisible();
  await expect(page.getByText("This empties or deletes c.txt")).toBeVisible();
  await expect(entry(page, "d.txt")).toContainText("Line ends change in this part of the file: LF → CRLF + LF.");

  const settleFetch = await holdBack(page, "**/releases", 1);
  await wholeTexts(withheld).click();
  await expect(wholeTexts(withheld)).toBeDisabled();
  settleFetch("abort");
  await expect(withheld.getByRole("alert")).toContainText("The server does not answer");
  await lookWideAndNarrow(page, "failed");
  await wholeTexts(withheld).click();
  await expect(editor(page, "b.txt, before")).toContainText("one");
  await expect(editor(page, "b.txt, after")).toContainText("two");
  await page.getByRole("checkbox", { name: /^Yes, take that content/ }).check();
  await steps.publish(page, "Two");

  await page.goto(`/scopes/${shop}/diff`);
  await expect(withheld).toContainText("+two");
  await release(site, later("three"));
  await wholeTexts(withheld).click();
  await expect(editor(page, "b.txt, after")).toContainText("two");
  await lookWideAndNarrow(page, "history");

  await page.goto(`/scopes/${shop}/rollback?revision=1`);
  await wholeTexts(withheld).click();
  await expect(editor(page, "b.txt, before")).toContainText("three");
  await lookWideAndNarrow(page, "rollback");

  const propose = (top: string, terms: object) =>
    site.api("POST", `scopes/${shop}/releases`, { changes: [large(top), later(top)], ...terms });
  await propose("four", { review: true });
  await page.goto("/reviews/1");
  await expect(withheld).toContainText("+four");
  // The page's own refresh must not be the first to see the amendment.
  const settleRefresh = await holdBack(page, "**/api/v1/reviews/1");
  await propose("five", { amend: 1 });
  await wholeTexts(withheld).click();
  await expect(withheld).toContainText("This diff has changed since it was shown");
  await expect(editor(page, "b.txt, after")).toHaveCount(0);
  await lookWideAndNarrow(page, "outdated");
  await button(withheld, "Show the current diff").click();
  settleRefresh("continue");
  await expect(withheld).toContainText("+five");
  await wholeTexts(withheld).click();
  await expect(editor(page, "b.txt, after")).toContainText("five");
});

test("a conflict in an entry whose texts the answer leaves out can be merged", async ({ page, site }) => {
  await release(site, large("one"), later("one"));
  await openDraft(site, shop, page, later("mine"));
  await release(site, large("two"), later("one", "theirs"));
  await page.reload();
  await button(page, "Merge both").click();
  await steps.publish(page, "Both");
  expect(await site.run("get", shop, "b.txt")).toBe(later("mine", "theirs").text);

  // Not if both add what may be one setting.
  await openDraft(site, shop, page, later("mine\ntimeout 1;", "theirs"));
  await release(site, later("mine", "theirs\ntimeout 2;"));
  await page.reload();
  await expect(page.getByText("cannot be merged for you")).toBeVisible();
});

test("an import of a tree shows an equal file once, and fetches one scope's texts", async ({ page, site }) => {
  const apps = ["a", "b", "c"];
  const buffer = await site.zip(Object.fromEntries(apps.map((app) => [`${app}/default/prod/motd.txt`, "hello\n"])));
  await page.goto("/import");
  await steps.field(page, "Zip file").setInputFiles({ name: "tree.zip", mimeType: "application/zip", buffer });
  const same = section(page, "2 more scopes get the same diff");
  await expect(editor(page, "motd.txt, after")).toHaveText(["hello"]);
  await button(same, /^c\/default/).click();
  await button(same, "Show it here").click();
  await wholeTexts(same).click();
  await expect(editor(same, "motd.txt, after")).toHaveText("hello");
  await lookWideAndNarrow(page, "import");

  // The same tree again leaves a hotfix alone, unless it is told otherwise.
  await site.api("POST", "apply", { archive: buffer.toString("base64") });
  await site.publish("a/default/prod", "motd.txt", "closed today\n");
  await steps.field(page, "Only compare, as a viewer may").check();
  await expect(section(page, "a/default/prod")).toContainText(/admin changed it in r2.*closed today/s);
  await steps.look(page, "drift");
  await steps.field(page, "Only compare, as a viewer may").uncheck();
  await expect(page.getByRole("alert")).toContainText("admin changed it in r2");
  await steps.look(page, "hotfix");
  await steps.field(page, "Overwrite what people have changed since the last import").check();
  await expect(page.getByText("is overwritten: admin changed it in r2")).toBeVisible();
  await steps.field(page, "In stages").check();
  await steps.look(page, "overwrite");
  await page.getByRole("button", { name: /^Publish/ }).click();
  await expect(section(page, "Imported")).toBeVisible();
  expect(await site.run("history", "a/default/prod")).toMatch(/r3/);
});
