import { Group } from "@mantine/core";
import { isEditable } from "@/api/rights";
import type { Entry, Key } from "@/api/schema";
import { scopeUrl } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { spellName } from "@/ui/EntryName";
import { LinkButton } from "@/ui/links";
import { Notice } from "@/ui/Notice";
import { t } from "./strings";

const keysOffered = 5;

/** Says what a published entry shows every viewer that should be secret, and offers to make it so. */
export function Exposed({ entry, keys = [] }: { entry: Entry; keys?: Key[] }) {
  const scope = useScope();
  const { kind, name, exposed } = entry;
  const passwords = keys.filter((key) => key.exposed).map(({ key }) => key);
  if (entry.secret || (!exposed && passwords.length === 0)) return null;
  const offers = exposed ? [undefined] : passwords.slice(0, keysOffered);
  return (
    <Notice tone="warn">
      {exposed && t(exposed === "keystore" ? "exposedKeystore" : "exposedKey")}
      {!exposed && t("exposedPasswords", { count: passwords.length })}
      {entry.own && !entry.draft && isEditable(scope) && (
        <Group gap="xs">
          {offers.map((key) => (
            <LinkButton
              key={key ?? name}
              to={scopeUrl(scope.name, "secret", { [kind]: name, key })}
              variant="default"
              size="xs"
            >
              {t("makeSecret", { name: key ?? spellName(name) })}
            </LinkButton>
          ))}
        </Group>
      )}
    </Notice>
  );
}
