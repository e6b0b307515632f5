import { useState } from "react";
import { saveDraft } from "@/api/drafts";
import { useHold } from "@/features/entries/holding";
import { useWaiver } from "@/features/entries/useWaiver";
import type { Ref } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { ActionDialog } from "@/ui/ActionDialog";
import { Loaded } from "@/ui/Loaded";
import { Replaces } from "@/ui/Replaces";
import { type Content, ContentFields, changeFor, contentOf, isComplete } from "./ContentFields";
import { ClaimsNotice, Matching, SelectorField } from "./SelectorField";
import { SettingValue } from "./SettingParts";
import { isOwn, settingsIn, useOverrides } from "./settings";
import { t } from "./strings";
import { useStart } from "./useStart";

interface Props {
  of: Ref;
  /** The key to override. Without one, the dialog asks for it if the file has keys. */
  keyName?: string;
  onClose: () => void;
}

/** The same for the ways to order and to space a selector's terms. */
const termsOf = (selector: string) =>
  selector
    .trim()
    .split(/\s*(?:\+|(?<=^id:|^addr:))\s*/)
    .map((term) => term.replace(/\s*=\s*/, "="))
    .sort()
    .join("+");

/** Puts an override for some instances into the draft. */
export function AddOverrideDialog({ of: { kind, name }, keyName, onClose }: Props) {
  useHold();
  const scope = useScope();
  const start = useStart({ kind, name, draft: true });
  const settings = settingsIn(useOverrides().data, { kind, name });
  const waiver = useWaiver();
  const [typedSelector, setSelector] = useState("");
  const [entered, setContent] = useState<Content>();
  const selector = typedSelector.trim();
  const entry = start.data;
  const content = entered ?? (entry && contentOf(entry, keyName));
  const existing = settings.filter((one) => isOwn(one.entry) && termsOf(one.override.for) === termsOf(selector));
  const replaced = existing.find(({ key }) => !entry?.structured || key === content?.key.trim());

  async function add() {
    if (!entry || !content) return;
    const change = await changeFor(entry, selector, content);
    await waiver.send([change], (changes) => saveDraft(scope.name, { changes, base: existing[0]?.base }));
  }

  return (
    <ActionDialog
      title={t("addFor", { name: keyName ?? name })}
      verb={t("addToDraft")}
      size="lg"
      disabled={!entry || !content || !isComplete(entry, content)}
      action={add}
      onClose={onClose}
    >
      <SelectorField value={typedSelector} onChange={setSelector} />
      <Matching selector={selector} />
      <Loaded query={start}>
        {(loaded) =>
          content && (
            <ContentFields entry={loaded} content={content} fixedKey={Boolean(keyName)} onChange={setContent} />
          )
        }
      </Loaded>
      {replaced && (
        <Replaces title={t("replaces", { selector: replaced.override.for })} of={[replaced.key, replaced.value]}>
          <SettingValue setting={replaced} />
        </Replaces>
      )}
      <ClaimsNotice />
      {t("expiryAtPublish")}
      {waiver.checkbox}
    </ActionDialog>
  );
}
