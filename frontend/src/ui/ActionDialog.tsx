import { Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useReturnFocus } from "@/lib/useReturnFocus";
import { Form } from "./Form";
import { ProblemAlert } from "./ProblemAlert";
import { t } from "./strings";

interface Props {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  danger?: boolean;
  disabled?: boolean;
  size?: string;
  children: ReactNode;
}

/** Asks before an action, shows its refusal in place, and closes once it is done. It is open while it is rendered. */
export function ActionDialog({ title, verb, action, onClose, danger, disabled, size, children }: Props) {
  useReturnFocus();
  const run = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Modal opened onClose={onClose} title={title} size={size} closeOnClickOutside={false}>
      <Form onSubmit={run.mutate}>
        <Stack fz="sm">
          {children}
          <ProblemAlert error={run.error} />
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {t("cancel")}
            </Button>
            <Button type="submit" color={danger ? "red" : undefined} loading={run.isPending} disabled={disabled}>
              {verb}
            </Button>
          </Group>
        </Stack>
      </Form>
    </Modal>
  );
}
