import i18next from "i18next";
import { signal } from "./signal";

type Language = "en" | "zh-CN";

const storageKey = "rollcall.language";
const preferred = localStorage.getItem(storageKey) ?? navigator.language;

export const language = signal<Language>(preferred.startsWith("zh") ? "zh-CN" : "en");

// React escapes what it shows, so i18next must not.
i18next.init({ lng: language.get(), resources: {}, initAsync: false, interpolation: { escapeValue: false } });
document.documentElement.lang = language.get();

export function chooseLanguage(chosen: Language) {
  localStorage.setItem(storageKey, chosen);
  document.documentElement.lang = chosen;
  i18next.changeLanguage(chosen);
  language.set(chosen);
}

type WithoutPlural<Key> = Key extends `${infer Stem}_${"one" | "other"}` ? Stem : Key;

/** Registers one folder's en.json and zh.json, and returns the function that looks their keys up. */
export function translator<English extends Record<string, string>>(
  namespace: string,
  en: English,
  zh: Record<string, string>,
) {
  i18next.addResourceBundle("en", namespace, en);
  i18next.addResourceBundle("zh-CN", namespace, zh);
  return (key: WithoutPlural<keyof English & string>, values: Record<string, string | number> = {}): string =>
    i18next.t(key, { ns: namespace, replace: values, count: values.count as number | undefined });
}
