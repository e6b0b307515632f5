import { Button, type ButtonProps } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { ActionDialog } from "./ActionDialog";

interface Props {
  title: string;
  verb: string;
  action: () => Promise<unknown>;
  /** As for an ActionDialog. */
  onLate?: () => void;
  /** False for a step that takes nothing away. */
  danger?: boolean;
  /** How the button differs from a row's small one, which shows the verb. */
  button?: ButtonProps;
  /** Says what will happen. */
  children: ReactNode;
}

/** The button for a step that cannot be undone, or that locks someone out. It asks first. */
export function AskButton({ children, button, danger = true, ...step }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button variant="default" size="xs" {...button} onClick={() => setAsking(true)}>
        {button?.children ?? step.verb}
      </Button>
      {asking && (
        <ActionDialog {...step} danger={danger} onClose={() => setAsking(false)}>
          {children}
        </ActionDialog>
      )}
    </>
  );
}
