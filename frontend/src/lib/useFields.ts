import { type ChangeEvent, useState } from "react";

type NamesOf<Values, Type> = { [Name in keyof Values]: Values[Name] extends Type ? Name : never }[keyof Values];

/** The values of a form with several fields. `typed` and `ticked` give an input its props. */
export function useFields<Values extends object>(start: Values) {
  const [values, setValues] = useState(start);
  return {
    values,
    reset: () => setValues(start),
    typed: (name: NamesOf<Values, string>) => ({
      value: String(values[name]),
      onChange: ({ target: { value } }: ChangeEvent<HTMLInputElement>) =>
        setValues((old) => ({ ...old, [name]: value })),
    }),
    ticked: (name: NamesOf<Values, boolean>) => ({
      checked: Boolean(values[name]),
      onChange: () => setValues((old) => ({ ...old, [name]: !old[name] })),
    }),
  };
}
