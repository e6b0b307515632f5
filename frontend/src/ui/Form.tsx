import type { ReactNode } from "react";
import { Fields } from "./Field";

/** A form that Enter submits and that never leaves the page. */
export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React bubbles events out of dialogs, into the form that opened them.
        event.stopPropagation();
        onSubmit();
      }}
    >
      <Fields>{children}</Fields>
    </form>
  );
}
