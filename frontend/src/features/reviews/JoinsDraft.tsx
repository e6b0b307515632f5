import { useQuery } from "@tanstack/react-query";
import { draftQuery } from "@/api/queries";
import { listSome } from "@/lib/text";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

/** Says what the user's draft of a scope holds already, before more is copied into it. */
export function JoinsDraft({ scope }: { scope: string }) {
  const changes = useQuery({ ...draftQuery(scope), refetchOnMount: "always" }).data?.changes ?? [];
  const names = listSome(changes.map(({ name }) => name));
  return changes.length > 0 && <Notice tone="warn">{t("joinsDraft", { names })}</Notice>;
}
