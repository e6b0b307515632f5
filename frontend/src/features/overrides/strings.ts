import { translator } from "@/lib/i18n";
import en from "./en.json";
import zh from "./zh.json";

export const t = translator("overrides", en, zh);
