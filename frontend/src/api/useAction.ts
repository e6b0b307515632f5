import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { spendPress } from "@/lib/onePress";
import { lateReceipt, receiptDespite } from "./receipts";
import type { Receipt } from "./schema";

interface Options<Result, Input> {
  mutationFn: (input: Input) => Promise<Result>;
  onSuccess?: (result: Result, input: Input) => unknown;
  /** Called in place of onSuccess for a write that was made, but whose answer was lost. */
  onLate?: (receipt: Receipt, input: Input) => unknown;
  onError?: (error: Error) => unknown;
}

/**
 * A write that the user starts. It runs once for a double click, and not again while it is under way.
 * If its answer is lost, it stays under way until the server has said what became of it.
 */
export function useAction<Result, Input = void>({ mutationFn, onSuccess, onLate, onError }: Options<Result, Input>) {
  // `isPending` follows a render later, which is too late for a second click.
  const running = useRef(false);
  const mutation = useMutation({
    mutationFn: (input: Input): Promise<{ result: Result; receipt?: never } | { result?: never; receipt: Receipt }> =>
      mutationFn(input).then(
        (result) => ({ result }),
        async (error: unknown) => ({ receipt: await receiptDespite(error) }),
      ),
    onSuccess(end, input) {
      lateReceipt.set(end.receipt);
      return end.receipt ? onLate?.(end.receipt, input) : onSuccess?.(end.result, input);
    },
    onError,
  });
  function mutate(input: Input) {
    if (running.current) return;
    running.current = true;
    spendPress();
    const finish = () => {
      running.current = false;
    };
    mutation.mutateAsync(input).then(finish, finish);
  }
  const { error, isPending, isSuccess, variables, submittedAt, reset } = mutation;
  return { mutate, data: mutation.data?.result, error, isPending, isSuccess, variables, submittedAt, reset };
}
