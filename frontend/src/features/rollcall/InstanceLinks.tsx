import { Fragment } from "react";
import { useUrlState, withQuery } from "@/lib/urls";
import { TextLink } from "@/ui/links";
import { t } from "./strings";

/** The first names of `total` instances, each of which opens its drawer. */
export function InstanceLinks({ ids, total }: { ids: string[]; total: number }) {
  const [params] = useUrlState();
  return (
    <span className="wrap">
      {[...new Set(ids)].map((id, position) => (
        <Fragment key={id}>
          {position > 0 && ", "}
          <TextLink to={withQuery("", { ...Object.fromEntries(params), instance: id })} size="sm" underline="always">
            {id}
          </TextLink>
        </Fragment>
      ))}
      {total > ids.length && ` ${t("andMore", { count: total - ids.length })}`}
    </span>
  );
}
