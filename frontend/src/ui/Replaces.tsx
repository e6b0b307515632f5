import { Checkbox } from "@mantine/core";
import type { ReactNode } from "react";
import { Notice } from "./Notice";
import { t } from "./strings";

interface Props {
  /** Says what exists. */
  title: string;
  /** Identifies what exists, so that the user is asked again if that changes. */
  of: unknown;
  /** Shows what exists. */
  children?: ReactNode;
}

/** Holds its form back until the user agrees to replace what is there. */
export function Replaces({ title, of, children }: Props) {
  return (
    <Notice tone="warn" title={title}>
      {children}
      <Checkbox key={JSON.stringify([title, of])} required label={t("replaceIt")} />
    </Notice>
  );
}
