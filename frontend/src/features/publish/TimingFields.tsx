import { Group, Radio, TextInput } from "@mantine/core";
import type { PublishRequest } from "@/api/schema";
import { Field } from "@/ui/Field";
import { t } from "./strings";

export type Timing = Pick<PublishRequest, "at" | "revertAfterSeconds">;

/** A moment as a datetime-local field holds it. */
const onTheClock = (at: string) =>
  new Date(Date.parse(at) - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** The fields as they are filled in, which may be by half. */
export interface TimingForm {
  when: string;
  at: string;
  minutes: string;
}

const isLater = (when: string) => when === "later" || when === "both";
const isTemporary = (when: string) => when === "temporary" || when === "both";

function whenOf({ at, revertAfterSeconds }: Timing) {
  if (at) return revertAfterSeconds ? "both" : "later";
  return revertAfterSeconds ? "temporary" : "now";
}

export const timingFormOf = ({ at, revertAfterSeconds }: Timing): TimingForm => ({
  when: whenOf({ at, revertAfterSeconds }),
  at: at ? onTheClock(at) : "",
  minutes: String((revertAfterSeconds ?? 1800) / 60),
});

export const timingOf = ({ when, at, minutes }: TimingForm): Timing => ({
  at: isLater(when) && Date.parse(at) ? new Date(at).toISOString() : undefined,
  revertAfterSeconds: isTemporary(when) ? Math.round(Number(minutes) * 60) : undefined,
});

export function TimingFields({ form, onChange }: { form: TimingForm; onChange: (form: TimingForm) => void }) {
  const change = (changes: Partial<TimingForm>) => onChange({ ...form, ...changes });
  return (
    <>
      <Radio.Group label={t("when")} value={form.when} onChange={(when) => change({ when })}>
        <Group mt={6}>
          <Radio value="now" label={t("now")} />
          <Radio value="later" label={t("later")} />
          <Radio value="temporary" label={t("temporary")} />
          <Radio value="both" label={t("laterAndTemporary")} />
        </Group>
      </Radio.Group>
      {isLater(form.when) && (
        <Field name="at">
          <TextInput
            type="datetime-local"
            label={t("publishAt", { zone: Intl.DateTimeFormat().resolvedOptions().timeZone })}
            description={t("publishAtHint")}
            maw={440}
            required
            value={form.at}
            onChange={(event) => change({ at: event.target.value })}
          />
        </Field>
      )}
      {isTemporary(form.when) && (
        <Field name="revertAfterSeconds" unit="minute">
          <TextInput
            type="number"
            min={0.05}
            step="any"
            label={t("revertAfter")}
            description={form.when === "both" && t("revertAfterHint")}
            maw={240}
            required
            value={form.minutes}
            onChange={(event) => change({ minutes: event.target.value })}
          />
        </Field>
      )}
    </>
  );
}
