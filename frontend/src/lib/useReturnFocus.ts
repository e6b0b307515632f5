import { useEffect, useState } from "react";

/** For a dialog that is open while it is rendered: gives the focus back to what opened it. */
export function useReturnFocus() {
  const [opener] = useState(() => document.activeElement);
  useEffect(() => () => (opener instanceof HTMLElement ? opener.focus() : undefined), [opener]);
}
