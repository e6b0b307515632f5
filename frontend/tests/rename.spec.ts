import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect } from "@playwright/test";
import {
  button,
  dialog,
  download,
  expectSaved,
  field,
  glance,
  heading,
  link,
  look,
  openReview,
  publish,
  retype,
  section,
  shop,
  submit,
} from "./support/steps";
import { test } from "./support/test";

async function rename(page: Page, name: string) {
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Rename…" }).click();
  await field(dialog(page), "New name").fill(name);
}

const base64 = (content: string | Buffer) => Buffer.from(content).toString("base64");

test("a rename reaches an agent's file, while a colleague edits it", async ({ site, page, colleague }) => {
  // GBK with CRLF, and no last line end.
  const legacy = Buffer.from("name=\xd6\xd0\xce\xc4\r\nport=1", "latin1");
  const script = `#!/bin/sh\r\nlogin \${rollcall:pass}`;
  await site.api("POST", `scopes/${shop}/releases`, {
    create: true,
    changes: [
      { kind: "file", name: "old.properties", charset: "gbk", content: base64(legacy) },
      { kind: "file", name: "app.yaml", text: "pool: 1\nlevel: info\n" },
      { kind: "file", name: "login.sh", text: script, secret: true },
      { kind: "item", name: "pass", text: "hunter22", secret: true },
    ],
  });
  const folder = await site.startAgent(shop);
  await folder.expectFile("old.properties", legacy);
  await site.expectApplied(shop, 1);
  const ann = await colleague("ann", "publisher", shop);
  const bo = await colleague("bo", "publisher", shop, { locale: "zh-CN" });

  await test.step("Ann, who may reveal nothing, renames two files and a secret item", async () => {
    await ann.goto(`/scopes/${shop}?file=old.properties`);
    await rename(ann, "app.yaml");
    await button(dialog(ann), "Add to draft").click();
    await expect(dialog(ann)).toContainText("exists already");
    await field(dialog(ann), "New name").fill("new.json");
    await button(dialog(ann), "Add to draft").click();
    await expect(dialog(ann)).toContainText("the name new.json implies json");
    await look(ann, "dialog");
    await field(dialog(ann), "New name").fill("conf/new.properties");
    await submit(ann, "Add to draft");
    await expect(ann.getByText("Renamed from old.properties in your draft.")).toBeVisible();
    await expect(link(ann, "Review 1 change")).toBeVisible();
    await glance(ann, "drafted");

    for (const [from, to] of [
      ["file=app.yaml", "main.yaml"],
      ["item=pass", "password"],
    ] as const) {
      await ann.goto(`/scopes/${shop}?${from}`);
      await rename(ann, to);
      await submit(ann, "Add to draft");
      await expect(heading(ann, to)).toBeVisible();
    }
    await openReview(ann);
    const renamed = ann.getByRole("group", { name: "conf/new.properties" });
    await expect(renamed).toContainText("old.properties → conf/new.properties");
    await expect(renamed).toContainText("Only its name changes.");
    await expect(ann.getByRole("group", { name: "password" })).toContainText("The references in login.sh follow it.");
    await expect(ann.getByText(/^(added|deleted)$/)).toHaveCount(0);
  });

  await test.step("she publishes that while Bo is typing in one of them", async () => {
    await bo.goto(`/scopes/${shop}?file=app.yaml&view=text`);
    await retype(bo, "pool: 1", "pool: 2");
    await expect(bo.getByText("已保存到草稿")).toBeVisible();

    await field(ann, "Yes, 1 live instance can do without the old name").check();
    await glance(ann, "review");
    await publish(ann, "Tidy the names");
    await folder.expectFile("conf/new.properties", legacy);
    await folder.expectFile("main.yaml", "pool: 1\nlevel: info\n");
    await folder.expectFile("login.sh", "#!/bin/sh\r\nlogin hunter22");
    const left = () => ["old.properties", "app.yaml"].filter((name) => existsSync(join(folder.path, name)));
    await expect.poll(left).toEqual([]);

    for (const [before, after] of [
      ["level: info", "level: warn"],
      ["level: warn", "level: debug"],
    ] as const) {
      await retype(bo, before, after);
      await expect(bo.getByText("已保存到草稿")).toBeVisible();
    }
    await bo.reload();
    await expect(bo.getByText("app.yaml 已重命名为 main.yaml")).toBeVisible();
    await glance(bo, "old name");
    await link(bo, "打开 main.yaml").click();
    await expect(bo.locator(".editor")).toContainText("pool: 2level: debug");

    await bo.goto(`/scopes/${shop}/changes?file=main.yaml`);
    await expect(bo.getByRole("group", { name: "main.yaml" })).toContainText("只有名称发生变化。");
    await expect(bo.getByRole("group", { name: "app.yaml" })).toContainText("新增");
    await glance(bo, "history");
  });

  await test.step("Bo takes a rename back, and settles another that a release is in the way of", async () => {
    const renameTo = async (name: string) => {
      await button(bo, "更多").click();
      await bo.getByRole("menuitem", { name: "重命名…" }).click();
      await field(dialog(bo), "新名称").fill(name);
      await button(dialog(bo), "加入草稿").click();
    };
    await bo.goto(`/scopes/${shop}?file=conf/new.properties`);
    await renameTo("main.yaml");
    await expect(dialog(bo)).toContainText("已存在：请换一个名称");
    await field(dialog(bo), "新名称").fill("b.properties");
    await submit(bo, "加入草稿");
    await expect(heading(bo, "b.properties")).toBeVisible();
    await button(bo, "放弃变更").click();
    await submit(bo, "放弃");
    await expect(heading(bo, "conf/new.properties")).toBeVisible();

    await renameTo("bo.properties");
    await expect(heading(bo, "bo.properties")).toBeVisible();
    await site.run("rename", shop, "conf/new.properties", "ann.properties");
    await bo.goto(`/scopes/${shop}/publish`);
    const conflict = section(bo, "bo.properties 存在冲突");
    await expect(conflict).toContainText("conf/new.properties → ann.properties");
    await expect(conflict).toContainText("conf/new.properties → bo.properties");
    await glance(bo, "conflict");
    await button(conflict, "保留我的，覆盖对方").click();
    await expect(bo.getByRole("group", { name: "bo.properties" })).toContainText("ann.properties → bo.properties");
  });

  await test.step("the audit log finds renames by their Chinese name", async () => {
    await page.goto("/audit?q=重命名");
    await expect(page.locator("tbody tr").first()).toContainText("Renames file:conf/new.properties to ann.properties");
  });

  await test.step("a secret file is downloaded once it is revealed, with what was typed since", async () => {
    await page.goto(`/scopes/${shop}?file=login.sh`);
    await expect(button(page, "Reveal")).toBeVisible();
    await expect(button(page, "Download")).toHaveCount(0);
    await button(page, "Reveal").click();
    const saved = async () => readFile(await download(button(page, "Download")), "utf8");
    expect(await saved()).toBe(script.replace("pass}", "password}"));
    await retype(page, "#!/bin/sh", "#!/bin/bash");
    await expectSaved(page);
    await expect(button(page, "Discard change")).toBeVisible();
    expect(await saved()).toBe(script.replace("pass}", "password}").replace("/sh", "/bash"));
    await glance(page, "revealed");
  });
});
