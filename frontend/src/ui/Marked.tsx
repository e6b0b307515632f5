import { Mark } from "@mantine/core";
import { finderOf, trimPasted } from "@/lib/text";

/** A text with each match of what was typed highlighted. */
export function Marked({ text, typed }: { text: string; typed: string }) {
  if (!trimPasted(typed)) return text;
  const parts = text.split(finderOf(typed));
  return [...parts.entries()].map(([position, part]) => (position % 2 ? <Mark key={position}>{part}</Mark> : part));
}
