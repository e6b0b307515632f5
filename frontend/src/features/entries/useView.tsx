import { SegmentedControl } from "@mantine/core";
import { useUrlState } from "@/lib/urls";
import { t } from "./strings";

const views = ["text", "keys", "delivered"] as const;

/** The view of an entry that the URL names, and the control that switches among those that the entry has. */
export function useView(has: { keys?: boolean; delivered?: boolean }) {
  const [params, update] = useUrlState();
  const offered = views.filter((view) => view === "text" || has[view]);
  const view = offered.find((known) => known === params.get("view")) ?? "text";
  const control = offered.length > 1 && (
    <SegmentedControl
      size="xs"
      aria-label={t("view")}
      value={view}
      onChange={(next) => update({ view: next, line: undefined })}
      data={offered.map((value) => ({ value, label: t(`view-${value}`) }))}
    />
  );
  return [view, control] as const;
}
