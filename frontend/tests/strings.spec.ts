import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@playwright/test";

const source = join(import.meta.dirname, "../src");
const folders = readdirSync(source, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith("strings.ts"))
  .map((file) => join(source, dirname(file)));

const stringsOf = (folder: string, language: string): [string, string][] =>
  Object.entries(JSON.parse(readFileSync(join(folder, `${language}.json`), "utf8")));

/** Each key with the values that its text takes. Chinese has no singular. */
const shapeOf = (strings: [string, string][]) =>
  Object.fromEntries(
    strings
      .filter(([key]) => !key.endsWith("_one"))
      .map(([key, text]) => [key, [...new Set(text.match(/(?<={{)\w+/g))].sort()]),
  );

test("English and Chinese have the same strings, which take the same values", () => {
  expect(folders.length).toBeGreaterThan(10);
  for (const folder of folders) {
    const [en, zh] = [stringsOf(folder, "en"), stringsOf(folder, "zh")];
    expect.soft(shapeOf(zh), folder).toEqual(shapeOf(en));
    const untranslated = zh.filter(
      ([, text]) => /[a-z]+ [a-z]+/.test(text.replace(/{{.*?}}/g, "")) && !/\p{sc=Han}/u.test(text),
    );
    expect.soft(untranslated, folder).toEqual([]);
  }
});

test("every string is used", () => {
  for (const folder of folders) {
    const files = readdirSync(folder).filter((file) => /\.tsx?$/.test(file));
    const code = files.map((file) => readFileSync(join(folder, file), "utf8")).join();
    // A key can be put together, as in `state-${state}` or `${step}Hint`.
    const used = (key: string) =>
      [`"${key}"`, `\`${key.replace(/-.*/, "-")}$`, `}${key.replace(/^[a-z]+/, "")}\``].some(
        (spelling) => spelling !== "}`" && code.includes(spelling),
      );
    const keys = stringsOf(folder, "en").map(([key]) => key.replace(/_(one|other)$/, ""));
    expect
      .soft(
        keys.filter((key) => !used(key)),
        folder,
      )
      .toEqual([]);
  }
});
