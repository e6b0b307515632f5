import { Button } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { useKept } from "@/lib/useKept";
import { Section } from "./Section";
import { t } from "./strings";

interface Props {
  title: string;
  hint?: string;
  onDone: () => void;
  children: ReactNode;
}

/** Holds a new token, password or secret, at the top of its page. */
export function ShownOnce({ title, hint = "", onDone, children }: Props) {
  useEffect(() => void scrollTo(0, 0), []);
  const done = (
    <Button variant="default" size="xs" onClick={onDone}>
      {t("done")}
    </Button>
  );
  return (
    <Section title={title} hint={`${t("shownOnce")} ${hint}`} actions={done}>
      {children}
    </Section>
  );
}

/**
 * The new tokens, passwords or secrets of one kind. Each stays until the user is done with it, or until a newer one
 * of its name has made it void.
 */
export function useShownOnce<Made extends { name: string }>(kind: string) {
  const [shown = [], setShown] = useKept<Made[]>(kind);
  const without = (name: string) => shown.filter((made) => made.name !== name);
  return {
    shown,
    add: (made: Made) => setShown([made, ...without(made.name)]),
    done: (made: Made) => setShown(without(made.name)),
  };
}
