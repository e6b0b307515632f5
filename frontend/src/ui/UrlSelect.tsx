import { NativeSelect, type NativeSelectProps } from "@mantine/core";
import { fromTheTop, useUrlState } from "@/lib/urls";

/** A filter whose choice is a parameter of the URL. */
export function UrlSelect({ param, label, ...props }: { param: string; label: string } & NativeSelectProps) {
  const [params, update] = useUrlState();
  return (
    <NativeSelect
      aria-label={label}
      value={params.get(param) ?? ""}
      onChange={(event) => update({ [param]: event.target.value, ...fromTheTop })}
      {...props}
    />
  );
}
