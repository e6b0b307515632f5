import { Button, Group } from "@mantine/core";
import { t } from "./strings";

/** Lets a step go on that was held back because what it would do has changed. */
export function LookedAgain({ onClick }: { onClick: () => void }) {
  return (
    <Group>
      <Button variant="default" size="xs" onClick={onClick}>
        {t("lookedAgain")}
      </Button>
    </Group>
  );
}
