import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { ActionDialog } from "./ActionDialog";

interface Props {
  title: string;
  verb: string;
  action: () => Promise<unknown>;
  /** Says what will happen. */
  children: ReactNode;
}

/** A row's button for a step that cannot be undone, or that locks someone out. It asks first. */
export function AskButton({ children, ...step }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button variant="default" size="xs" onClick={() => setAsking(true)}>
        {step.verb}
      </Button>
      {asking && (
        <ActionDialog {...step} danger onClose={() => setAsking(false)}>
          {children}
        </ActionDialog>
      )}
    </>
  );
}
