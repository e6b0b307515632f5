import { useQuery } from "@tanstack/react-query";
import { instancesQuery } from "@/api/queries";
import { ScopeName } from "./ScopeName";
import { t } from "./strings";

/** Says which scope a destructive step is in, and how many instances follow it. */
export function LiveCount({ scope }: { scope: string }) {
  const count = useQuery(instancesQuery(scope, { limit: 1 })).data?.counts.live;
  return (
    <div>
      <ScopeName scope={scope} /> {count !== undefined && t("liveInstances", { count })}
    </div>
  );
}
