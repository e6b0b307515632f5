import { NativeSelect, type NativeSelectProps } from "@mantine/core";
import { fromTheTop, useUrlState } from "@/lib/urls";

/** A filter whose choice is a parameter of the URL. A page that ignores unknown choices gives its `value`. */
export function UrlSelect({
  param,
  label,
  data = [],
  value,
  ...props
}: { param: string; label: string } & NativeSelectProps) {
  const [params, update] = useUrlState();
  const chosen = String(value ?? params.get(param) ?? "");
  // A link may ask for what is no choice here. It applies, so the box must not show the first choice in its place.
  const offered =
    !chosen ||
    data.some((choice) => (typeof choice === "object" && "value" in choice ? choice.value : choice) === chosen);
  return (
    <NativeSelect
      aria-label={label}
      data={offered ? data : [...data, chosen]}
      value={chosen}
      onChange={(event) => update({ [param]: event.target.value, ...fromTheTop })}
      {...props}
    />
  );
}
