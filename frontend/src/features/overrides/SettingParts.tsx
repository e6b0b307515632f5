import { Group, Text } from "@mantine/core";
import type { Override, OverrideEntry } from "@/api/schema";
import { useConflict } from "@/features/entries/useConflict";
import { formatTime } from "@/lib/format";
import { Tag } from "@/ui/Tag";
import { Time } from "@/ui/Time";
import { Value } from "@/ui/Value";
import { ownRef, type Setting } from "./settings";
import { t } from "./strings";

function contentIn({ secret, whole }: OverrideEntry) {
  if (secret) return t("secret");
  return t(whole ? "wholeFile" : "noKeys");
}

export function SettingValue({ setting: { entry, value } }: { setting: Setting }) {
  const shown = value === undefined ? <i>{contentIn(entry)}</i> : <Value value={value} />;
  return entry.draft === "deleted" ? <s>{shown}</s> : <span>{shown}</span>;
}

/** Whom a selector matches, with a flag if that has been nobody for a week. */
export function Matches({ override: { instances, below, idle, lastMatched } }: { override: Override }) {
  return (
    <Group gap={6} component="span">
      <Text span size="xs" c="dimmed">
        {t("instances", { count: instances })}
        {below ? t("andBelow", { count: below }) : ""}
      </Text>
      {idle && (
        <span title={lastMatched ? t("lastMatched", { time: formatTime(lastMatched) }) : t("neverMatched")}>
          <Tag tone="warn">{t("idle")}</Tag>
        </span>
      )}
    </Group>
  );
}

/** Which scope has an override, when it expires, and what the draft does to it. */
export function Standing({ entry, endsAt }: Pick<Setting, "entry" | "endsAt">) {
  const { from, draft } = entry;
  const conflict = useConflict(ownRef(entry)) && !from;
  return (
    <Group gap={6} component="span">
      <Text span size="xs" c="dimmed" className="wrap">
        {from ? t("setIn", { scope: from }) : t("setHere")} · {t(endsAt ? "expires" : "noExpiry")}
        {endsAt && <Time at={endsAt} />}
      </Text>
      {draft && <Tag tone={conflict ? "bad" : "warn"}>{conflict ? t("inConflict") : t(`draft-${draft}`)}</Tag>}
    </Group>
  );
}
