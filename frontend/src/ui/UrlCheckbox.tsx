import { Checkbox, type CheckboxProps } from "@mantine/core";
import { fromTheTop, useUrlState } from "@/lib/urls";

/** An option that is on while the URL has its parameter. Back passes over its changes. */
export function UrlCheckbox({ param, ...props }: { param: string } & CheckboxProps) {
  const [params, update] = useUrlState();
  return (
    <Checkbox
      checked={params.has(param)}
      onChange={(event) => update({ [param]: Number(event.target.checked), ...fromTheTop }, { replace: true })}
      {...props}
    />
  );
}
