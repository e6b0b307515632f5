import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { Key } from "@/api/schema";
import { entryUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ForTag } from "@/ui/EntryName";
import { TextLink } from "@/ui/links";
import { Overrides } from "./Overrides";
import { t } from "./strings";

/** The scope that a key's value comes from, and how: by whose text, through which items, and in place of what. */
export function KeyOrigin({ of, children }: { of: Omit<Key, "value">; children?: ReactNode }) {
  const scope = useScope();
  const { from, writtenIn, overrides, items = [] } = of;
  return (
    <Stack gap={2} fz="xs" c="dimmed" align="flex-start">
      <strong className="wrap">{from ?? t("thisScope")}</strong>
      {of.for && <ForTag selectors={[of.for]} />}
      {writtenIn && writtenIn !== from && <div className="wrap">{t("writtenIn", { scope: writtenIn })}</div>}
      {overrides && <Overrides overridden={overrides} selector={of.for} />}
      {items.map(({ name, from, overrides, for: selector }) => (
        <div key={name} className="wrap">
          <TextLink to={entryUrl(scope.name, { kind: "item", name })} fz="xs" underline="always">
            {t("throughItem", { name, scope: from ?? t("thisScope") })}
          </TextLink>{" "}
          {selector && <ForTag selectors={[selector]} />}
          {overrides && <Overrides overridden={overrides} selector={selector} />}
        </div>
      ))}
      {children}
    </Stack>
  );
}
