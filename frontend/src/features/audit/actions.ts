import { includesText } from "@/lib/text";
import en from "./en.json";
import { t } from "./strings";
import zh from "./zh.json";

/** The first words of actions, in the groups that people look for. */
export const topics = {
  releases: "release,rollout,probation,schedule,instance",
  reviews: "review,protection",
  secrets: "secret",
  drafts: "draft",
  logins: "session,password",
  access: "user,group,grant,token",
  settings: "scope,schema,plan,route,notification,store,retention,audit",
} as const;

// A dot in a key would mean nesting.
const keyOf = (action: string) => `action-${action.replace(".", "-")}`;

/** What people call an action. One that has no name here goes by the server's. */
export const nameOf = (action: string) => (keyOf(action) in en ? t(keyOf(action) as keyof typeof en) : action);

/** What only the English of a record tells, since it is no action of its own. */
const englishWords = new Map([
  ["重命名", "rename"],
  ["改名", "rename"],
  ["服务器", "(server)"],
]);

/** The word that the records have for a Chinese one. */
export const inEnglish = (typed = "") => englishWords.get(typed);

/** The actions whose names hold a text, in either language, as a list for the API. A whole topic's name counts too. */
export function actionsCalled(typed: string | undefined) {
  if (!typed) return undefined;
  const actions = [...Object.entries(en), ...Object.entries(zh)].flatMap(([key, name]) => {
    if (!includesText(name, typed)) return [];
    if (key.startsWith("action-")) return key.slice("action-".length).replace("-", ".");
    const topic = Object.entries(topics).find(([topic]) => key === `topic-${topic}`);
    return topic && includesText(typed, name) ? topic[1] : [];
  });
  return [...new Set(actions)].join(",") || undefined;
}
