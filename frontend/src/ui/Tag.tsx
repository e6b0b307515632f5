import type { ReactNode } from "react";

/** The meaning of a colour. styles.css gives each its shades. */
export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function Tag({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}
