import { translator } from "./i18n";

/** What the API calls the server where it has acted by itself. */
const server = "(server)";

const t = translator("actors", { server }, { server: "（服务器）" });

/** An author or an actor as the console shows it. */
export const nameOfActor = (actor: string) => (actor === server ? t("server") : actor);

/** The API's name for an actor that was typed as the console shows it. */
export const actorCalled = (typed: string | undefined) => (typed === t("server") ? server : typed);
