import { Text } from "@mantine/core";
import { type QueryKey, type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { poll } from "@/api/queries";
import { t } from "./strings";

interface Props<T, Key extends QueryKey> {
  query: UseQueryOptions<T, Error, T, Key>;
  /** Says what is not known while the read fails. */
  unknown: string;
  children: (data: T) => ReactNode;
}

/** States a fact that a decision rests on: as it is now, and never as the page behind the dialog has read it. */
export function Fresh<T, Key extends QueryKey>({ query, unknown, children }: Props<T, Key>) {
  const { data, error } = useQuery({
    refetchInterval: poll.background,
    ...query,
    queryKey: [...query.queryKey, useId()] as QueryKey as Key,
    gcTime: 0,
  });
  return (
    <div aria-live="polite">
      {error ? (
        <strong className="ink" data-tone="warn">
          {unknown}
        </strong>
      ) : data === undefined ? (
        <Text span inherit c="dimmed">
          {t("checking")}
        </Text>
      ) : (
        children(data)
      )}
    </div>
  );
}
