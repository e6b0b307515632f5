import { Group, Radio, TextInput } from "@mantine/core";
import { useState } from "react";
import type { PublishRequest } from "@/api/schema";
import { t } from "./strings";

export type Timing = Pick<PublishRequest, "at" | "revertAfterSeconds">;

/** A moment as a datetime-local field holds it. */
const onTheClock = (at: string) =>
  new Date(Date.parse(at) - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** It reads `start` when it opens, and reports each change. */
export function TimingFields({ start, onChange }: { start: Timing; onChange: (timing: Timing) => void }) {
  const [form, setForm] = useState({
    when: start.at ? "later" : start.revertAfterSeconds ? "temporary" : "now",
    at: start.at ? onTheClock(start.at) : "",
    minutes: String((start.revertAfterSeconds ?? 1800) / 60),
  });

  function change(changes: Partial<typeof form>) {
    const { when, at, minutes } = { ...form, ...changes };
    setForm({ when, at, minutes });
    onChange({
      at: when === "later" && Date.parse(at) ? new Date(at).toISOString() : undefined,
      revertAfterSeconds: when === "temporary" ? Math.round(Number(minutes) * 60) : undefined,
    });
  }

  return (
    <>
      <Radio.Group label={t("when")} value={form.when} onChange={(when) => change({ when })}>
        <Group mt={6}>
          <Radio value="now" label={t("now")} />
          <Radio value="later" label={t("later")} />
          <Radio value="temporary" label={t("temporary")} />
        </Group>
      </Radio.Group>
      {form.when === "later" && (
        <TextInput
          type="datetime-local"
          label={t("publishAt", { zone: Intl.DateTimeFormat().resolvedOptions().timeZone })}
          description={t("publishAtHint")}
          maw={440}
          required
          value={form.at}
          onChange={(event) => change({ at: event.target.value })}
        />
      )}
      {form.when === "temporary" && (
        <TextInput
          type="number"
          min={0.05}
          step="any"
          label={t("revertAfter")}
          maw={240}
          required
          value={form.minutes}
          onChange={(event) => change({ minutes: event.target.value })}
        />
      )}
    </>
  );
}
