import { Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { inquiries } from "@/api/receipts";
import { useAction } from "@/api/useAction";
import { Overtaken } from "@/api/useReplacing";
import { spendPress } from "@/lib/onePress";
import { useSignal } from "@/lib/signal";
import { useReturnFocus } from "@/lib/useReturnFocus";
import { Form } from "./Form";
import { Notice } from "./Notice";
import { ProblemAlert } from "./ProblemAlert";
import { t } from "./strings";

/** What an action returns if it has done nothing, because its dialog now has a question for the user. */
export const askFirst = Symbol("askFirst");

interface Props {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  /** Does what the action had left to do, if its write was made and the answer was lost. */
  onLate?: () => void;
  danger?: boolean;
  disabled?: boolean;
  size?: string;
  children: ReactNode;
}

/** Asks before an action, shows its refusal in place, and closes once it is done. It is open while it is rendered. */
export function ActionDialog({ title, verb, action, onClose, onLate, danger, disabled, size, children }: Props) {
  useReturnFocus();
  const run = useAction({
    mutationFn: action,
    onSuccess: (result) => result !== askFirst && onClose(),
    onLate() {
      onLate?.();
      onClose();
    },
  });
  // Its refusal would have nowhere to show. But a server that is away must not lock the user in.
  const awaited = useSignal(inquiries) === 0 && run.isPending;
  const [entered, setEntered] = useState(false);
  const [leaving, setLeaving] = useState(false);
  // The second click of a double click could land on the button that confirms.
  useEffect(spendPress, []);

  /** For Escape and the cross, which are pressed more lightly than Cancel. */
  function leave() {
    const closesFindBar = document.activeElement?.closest(".cm-editor:has(.cm-search)");
    if (closesFindBar || awaited) return;
    if (entered) setLeaving(!leaving);
    else onClose();
  }

  return (
    <Modal opened onClose={leave} title={title} size={size} closeOnClickOutside={false}>
      <Form onSubmit={run.mutate}>
        <Stack fz="sm" onInput={() => setEntered(true)}>
          {children}
          {run.error instanceof Overtaken ? (
            <Notice tone="bad" title={t("overtaken")} />
          ) : (
            <ProblemAlert error={run.error} />
          )}
          {leaving && <AskToLeave onStay={() => setLeaving(false)} onLeave={onClose} />}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" disabled={awaited} onClick={onClose}>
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

function AskToLeave({ onStay, onLeave }: { onStay: () => void; onLeave: () => void }) {
  return (
    <Notice tone="warn" title={t("dropTyped")}>
      <Group gap="xs">
        <Button size="xs" autoFocus onClick={onStay}>
          {t("keepEditing")}
        </Button>
        <Button size="xs" variant="default" onClick={onLeave}>
          {t("dropIt")}
        </Button>
      </Group>
    </Notice>
  );
}
