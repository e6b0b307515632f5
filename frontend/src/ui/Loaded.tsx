import { Skeleton, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { isNews } from "@/api/client";
import { ProblemAlert } from "./ProblemAlert";
import { t } from "./strings";

interface Props<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => void };
  children: (data: T) => ReactNode;
}

export function Loading() {
  return (
    <Stack role="status" aria-busy aria-label={t("loading")} gap="xs" py="xs">
      <Skeleton height={28} width="40%" />
      <Skeleton height={96} />
    </Stack>
  );
}

/**
 * Shows a query's data, its error or that it is loading. Old data stays up when a later read fails, since it may
 * hold an editor. If it is live state, frame/OutOfDate.tsx then gives its age and takes its green away.
 */
export function Loaded<T>({ query, children }: Props<T>) {
  const alert = <ProblemAlert error={query.error} retry={query.refetch} />;
  if (query.data === undefined) return query.error ? alert : <Loading />;
  return (
    <>
      {isNews(query.error) && alert}
      {children(query.data)}
    </>
  );
}
