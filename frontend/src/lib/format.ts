import { language } from "./i18n";

const units = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

const unitFor = (seconds: number) => units.find(([, size]) => Math.abs(seconds) >= size) ?? units[3];

export const formatNumber = (value: number) => value.toLocaleString(language.get());

export const formatTime = (time: string) =>
  new Date(time).toLocaleString(language.get(), { dateStyle: "medium", timeStyle: "long" });

export function formatRelative(time: string, now: number) {
  const seconds = (Date.parse(time) - now) / 1000;
  const [unit, size] = unitFor(seconds);
  return new Intl.RelativeTimeFormat(language.get(), { numeric: "auto" }).format(
    seconds > 0 ? Math.round(seconds / size) : Math.trunc(seconds / size),
    unit,
  );
}

export type TimeUnit = (typeof units)[number][0];

export function formatDuration(seconds: number, inUnit?: TimeUnit) {
  const [unit, size] = units.find(([name]) => name === inUnit) ?? unitFor(seconds);
  return (seconds / size).toLocaleString(language.get(), { style: "unit", unit, maximumFractionDigits: 1 });
}

export function formatSize(bytes: number) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}
