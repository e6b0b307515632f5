import { type UseMutationOptions, useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { spendPress } from "@/lib/onePress";

/** A write that the user starts. It runs once for a double click, and not again while it is under way. */
export function useAction<Result, Input = void>(options: UseMutationOptions<Result, Error, Input>) {
  // `isPending` follows a render later, which is too late for a second click.
  const running = useRef(false);
  const mutation = useMutation(options);
  function mutate(input: Input) {
    if (running.current) return;
    running.current = true;
    spendPress();
    const finish = () => {
      running.current = false;
    };
    mutation.mutateAsync(input).then(finish, finish);
  }
  return { ...mutation, mutate };
}
