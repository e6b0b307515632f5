import { Button, Group, NativeSelect, Radio, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Navigate } from "react-router";
import { publish } from "@/api/publish";
import { entriesQuery, instancesQuery } from "@/api/queries";
import type { Change, Entry, Instance, PublishRequest } from "@/api/schema";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { formatDuration } from "@/lib/format";
import { scopeUrl, spellRef, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Form } from "@/ui/Form";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { Section } from "@/ui/Section";
import { type Content, ContentFields, changeFor, contentOf, isComplete } from "./ContentFields";
import { ClaimsNotice, Matching } from "./SelectorField";
import { overridesQuery, settingsIn } from "./settings";
import { t } from "./strings";
import { useStart } from "./useStart";

const hour = 3600;
/** In seconds. 0 is never. */
const expiries = [hour / 4, hour, 4 * hour, 24 * hour, 7 * 24 * hour, 0];
const longestSelector = 200;

/** The selectors that name an instance: by its id, unless that has what a selector cannot hold, and by its address. */
function selectorsFor({ id, address }: Instance) {
  const byId = `id:${id}`;
  const fits = new TextEncoder().encode(byId).length <= longestSelector;
  const canBeNamed = fits && id === id.trim() && !/[+=,{}\p{Cc}\uFFFD]|^(id|addr):/u.test(id);
  return [...(canBeNamed ? [byId] : []), ...(address ? [`addr:${address}`] : [])];
}

/** The preview comes below a form that can fill the screen. */
const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView();

/** Publishes one override for ?instance=ID&token=NAME, and nothing of the user's draft. */
export default function InstanceOverridePage() {
  const scope = useScope();
  const [params] = useUrlState();
  const id = params.get("instance") ?? "";
  const token = params.get("token") ?? undefined;
  const call = useQuery({
    ...instancesQuery(scope.name, { q: id, limit: 2000 }),
    refetchInterval: false,
    enabled: id !== "",
  });
  if (!id) return <Navigate replace to={scopeUrl(scope.name, "rollcall")} />;
  return (
    <Loaded query={call}>
      {({ instances }) => {
        const instance = instances.find((one) => one.id === id && (!token || one.token === token));
        return instance ? <InstanceOverride instance={instance} /> : <Empty title={t("unknownInstance")} />;
      }}
    </Loaded>
  );
}

function InstanceOverride({ instance }: { instance: Instance }) {
  const scope = useScope();
  const selectors = selectorsFor(instance);
  const [selector, setSelector] = useState(selectors[0]);
  const [expiry, setExpiry] = useState(hour);
  const [chosen, choose] = useState<string>();
  // Any further edit takes the preview away, so that what is published is what the form shows.
  const [change, setChange] = useState<Change>();
  const list = useQuery(entriesQuery(scope.name, { instance: instance.id, token: instance.token }));
  const title = t("instanceTitle", { id: instance.id });
  if (!selector) return <Section title={title} hint={t("cannotBeNamed")} />;
  const body: PublishRequest | undefined = change && {
    changes: [{ ...change, for: selector }],
    revertAfterSeconds: expiry || undefined,
  };

  function form(entries: Entry[], selected: string) {
    const entry = entries.find((one) => spellRef(one) === chosen) ?? entries[0];
    if (!entry) return <Empty title={t("noEntries")} />;
    return (
      <>
        <NativeSelect
          label={t("entry")}
          data={entries.map((one) => ({
            value: spellRef(one),
            label: one.kind === "item" ? t("itemNamed", { name: one.name }) : one.name,
          }))}
          value={spellRef(entry)}
          onChange={(event) => {
            choose(event.target.value);
            setChange(undefined);
          }}
        />
        <EntryForm key={spellRef(entry)} entry={entry} instance={instance} selector={selected} onChange={setChange}>
          <NativeSelect
            label={t("expiry")}
            maw={240}
            data={expiries.map((seconds) => ({
              value: String(seconds),
              label: seconds ? t("after", { duration: formatDuration(seconds) }) : t("never"),
            }))}
            value={String(expiry)}
            onChange={(event) => setExpiry(Number(event.target.value))}
          />
          <ClaimsNotice />
        </EntryForm>
      </>
    );
  }

  return (
    <>
      <Section title={title} hint={t("instanceHint")}>
        <Stack maw={720} gap="sm">
          {!selectors[0]?.startsWith("id:") && <Notice tone="info">{t("onlyByAddress")}</Notice>}
          {instance.missesOverrides && <Notice tone="warn">{t("mayMiss")}</Notice>}
          <Radio.Group label={t("selector")} value={selector} onChange={setSelector}>
            <Group mt={6}>
              {selectors.map((value) => (
                <Radio key={value} value={value} label={<span className="mono wrap">{value}</span>} />
              ))}
            </Group>
          </Radio.Group>
          <Matching selector={selector} />
          <Loaded query={list}>{({ entries }) => form(entries, selector)}</Loaded>
        </Stack>
      </Section>
      {body && (
        <Stack ref={bringIntoView} mih="70vh" style={{ scrollMarginTop: "16rem" }}>
          <PublishFlow subject={body} send={(options) => publish(scope.name, { ...options, ...body })} />
        </Stack>
      )}
    </>
  );
}

interface FormProps {
  entry: Entry;
  instance: Instance;
  selector: string;
  /** Given the change to preview, or nothing once the content has been edited again. */
  onChange: (change: Change | undefined) => void;
  /** Further fields. */
  children: ReactNode;
}

function EntryForm({ entry: { kind, name }, instance, selector, onChange, children }: FormProps) {
  const scope = useScope();
  const settings = settingsIn(useQuery(overridesQuery(scope.name, false)).data, { kind, name });
  const strongest = settings.find(({ override, entry }) => entry.whole && instance.overrides?.includes(override.for));
  const start = useStart({ kind, name, instance: instance.id, token: instance.token }, strongest?.entry.entry);
  const [entered, setContent] = useState<Content>();

  function edit(content: Content) {
    setContent(content);
    onChange(undefined);
  }

  return (
    <Loaded query={start}>
      {(entry) => {
        const content = entered ?? contentOf(entry);
        return (
          <Form onSubmit={() => changeFor(entry, selector, content).then(onChange)}>
            <Stack gap="sm">
              <ContentFields entry={entry} content={content} onChange={edit} />
              {children}
              <Group>
                <Button type="submit" variant="default" disabled={!isComplete(entry, content)}>
                  {t("preview")}
                </Button>
              </Group>
            </Stack>
          </Form>
        );
      }}
    </Loaded>
  );
}
