import { useEffect } from "react";
import { reachable } from "@/api/client";
import { staleSince } from "@/api/staleness";
import { formatTime } from "@/lib/format";
import { useSignal } from "@/lib/signal";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

/** Says that the page no longer follows the server. Meanwhile styles.css shows nothing as good, in dialogs too. */
export function OutOfDate() {
  const online = useSignal(reachable);
  const since = useSignal(staleSince);
  const stale = !online || since > 0;
  useEffect(() => {
    document.body.toggleAttribute("data-stale", stale);
    return () => document.body.removeAttribute("data-stale");
  }, [stale]);
  if (!stale) return null;
  return (
    <Notice tone="warn" title={t(online ? "outOfDate" : "offline")}>
      {!online && <span>{t("offlineHint")}</span>}
      {since > 0 && <span>{t("lastRead", { time: formatTime(new Date(since).toISOString()) })}</span>}
    </Notice>
  );
}
