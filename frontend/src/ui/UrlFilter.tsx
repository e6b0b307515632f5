import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { fromTheTop, useUrlState } from "@/lib/urls";

/** A search box whose text is a parameter of the URL. */
export function UrlFilter({ param = "q", label, ...props }: { param?: string; label: string } & TextInputProps) {
  const [params, update] = useUrlState();
  const inUrl = params.get(param) ?? "";
  const [text, setText] = useState(inUrl);
  const sent = useRef(inUrl);
  const send = useDebouncedCallback((value: string) => {
    sent.current = value;
    update({ [param]: value, ...fromTheTop }, { replace: true });
  }, 150);
  // Follow Back and links, but not the echo of earlier typing.
  useEffect(() => {
    if (inUrl !== sent.current) setText(inUrl);
    sent.current = inUrl;
  }, [inUrl]);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} />}
      value={text}
      onChange={(event) => {
        setText(event.target.value);
        send(event.target.value);
      }}
      {...props}
    />
  );
}
