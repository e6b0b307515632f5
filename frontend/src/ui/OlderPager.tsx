import { Button, Group } from "@mantine/core";
import { useUrlState } from "@/lib/urls";
import { t } from "./strings";

/** Where the URL says that a list, newest first, starts. */
export const useBefore = () => Number(useUrlState()[0].get("before")) || undefined;

/** Pages back through such a list. `last` is the id or the revision of the last row shown. */
export function OlderPager({ more, last }: { more: boolean; last: number | undefined }) {
  const [, update] = useUrlState();
  const before = useBefore();
  if (!more && !before) return null;
  return (
    <Group justify="center" gap="xs" py="xs">
      <Button variant="default" size="xs" disabled={!before} onClick={() => update({ before: undefined })}>
        {t("newest")}
      </Button>
      <Button variant="default" size="xs" disabled={!more} onClick={() => update({ before: last })}>
        {t("older")}
      </Button>
    </Group>
  );
}
