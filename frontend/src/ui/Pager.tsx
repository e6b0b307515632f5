import { ActionIcon, Group, Text } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useUrlState } from "@/lib/urls";
import { t } from "./strings";

export const pageSize = 50;

interface Props {
  /** Counts from 0. */
  page: number;
  total: number;
  size?: number;
  /** The total only says whether another page follows. */
  openEnded?: boolean;
  onChange: (page: number) => void;
}

export function Pager({ page, total, size = pageSize, openEnded, onChange }: Props) {
  if (total <= size && page === 0) return null;
  const last = Math.min(total, (page + 1) * size);
  return (
    <Group justify="flex-end" gap="xs" py={6}>
      <Text size="sm" c="dimmed">
        {t(openEnded ? "openRange" : "range", { first: Math.min(page * size + 1, last), last, total })}
      </Text>
      <ActionIcon variant="default" aria-label={t("previous")} disabled={page === 0} onClick={() => onChange(page - 1)}>
        <IconChevronLeft size={16} />
      </ActionIcon>
      <ActionIcon variant="default" aria-label={t("next")} disabled={last === total} onClick={() => onChange(page + 1)}>
        <IconChevronRight size={16} />
      </ActionIcon>
    </Group>
  );
}

function slice<T>(all: T[], wanted: number, onChange: (page: number) => void, size: number): [T[], ReactNode] {
  const page = Math.min(wanted, Math.max(0, Math.ceil(all.length / size) - 1));
  const pager = <Pager page={page} total={all.length} size={size} onChange={onChange} />;
  return [all.slice(page * size, (page + 1) * size), pager];
}

/** The page that the URL names, from 0, and the function that turns to another. */
export function useUrlPage() {
  const [params, update] = useUrlState();
  const page = Math.max(0, Math.trunc(Number(params.get("page")) || 0) - 1);
  return [page, (next: number) => update({ page: next && next + 1 })] as const;
}

/** One page of a view's main list, and its pager. The page is part of the URL. */
export function useUrlPaged<T>(all: T[]) {
  const [page, turn] = useUrlPage();
  return slice(all, page, turn, pageSize);
}

/** One page of a lesser list, and its pager. */
export function usePaged<T>(all: T[], size = pageSize) {
  const [page, turn] = useState(0);
  return slice(all, page, turn, size);
}
