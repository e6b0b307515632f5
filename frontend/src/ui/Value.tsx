import { Text } from "@mantine/core";
import { t } from "./strings";

const longest = 500;

/** A key's value, with its type where only that tells it from another. */
export function TypedValue({ value, type }: { value: string | undefined; type: string | undefined }) {
  return (
    <>
      <Value value={value} />
      {type && (
        <Text span size="xs" c="dimmed" ml={6} className="mono">
          ({type})
        </Text>
      )}
    </>
  );
}

/** A key's value, where absent and empty must not look alike. */
export function Value({ value }: { value: string | undefined }) {
  if (!value) {
    return (
      <Text span size="sm" c="dimmed" fs="italic">
        {t(value === undefined ? "absent" : "empty")}
      </Text>
    );
  }
  return <span className="mono wrap">{value.length > longest ? `${value.slice(0, longest)}…` : value}</span>;
}
