import { Button } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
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
