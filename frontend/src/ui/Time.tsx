import { useEffect, useState } from "react";
import { formatRelative, formatTime } from "@/lib/format";

/** A time as "3 minutes ago" or "in 20 seconds", kept current. */
export function Time({ at }: { at: string }) {
  const [now, setNow] = useState(Date.now);
  const near = Math.abs(Date.parse(at) - now) < 90_000;
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), near ? 1000 : 30_000);
    return () => clearInterval(timer);
  }, [near]);
  return (
    <time dateTime={at} title={formatTime(at)}>
      {formatRelative(at, now)}
    </time>
  );
}
