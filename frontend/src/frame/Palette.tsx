import "@mantine/spotlight/styles.css";
import { useDebouncedValue } from "@mantine/hooks";
import { Spotlight, spotlight } from "@mantine/spotlight";
import { IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";
import { scopesQuery, searchQuery } from "@/api/queries";
import { includesText } from "@/lib/format";
import { keyUrl, scopeUrl, withQuery } from "@/lib/urls";
import { useReturnFocus } from "@/lib/useReturnFocus";
import { EnvTag } from "@/ui/ScopeName";
import { linksOf, pages } from "./pages";
import { t } from "./strings";

const perGroup = 7;

interface Destination {
  url: string;
  label: string;
  description?: string;
  scope?: string;
}

export default function Palette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  useReturnFocus();
  useEffect(() => spotlight.open(), []);
  const [text, setText] = useState("");
  const [settled] = useDebouncedValue(text.trim(), 200);
  const scopes = useQuery(scopesQuery).data ?? [];
  const matches = useQuery(searchQuery({ q: settled, limit: perGroup })).data?.matches ?? [];
  const hasEveryWord = (name: string) => text.split(/\s+/).every((word) => includesText(name, word));

  const groups: Record<string, Destination[]> = {
    [t("scopes")]: scopes
      .filter((scope) => !scope.archived && hasEveryWord(scope.name))
      .map(({ name }) => ({ url: scopeUrl(name), label: name, scope: name })),
    [t("keys")]: matches.map((match) => ({
      url: keyUrl(match.scope, match),
      label: match.key ?? match.name,
      description: `${match.scope} · ${match.name}`,
      scope: match.scope,
    })),
    [t("pages")]: [
      ...linksOf(pages)
        .map(({ path, label }) => ({ url: `/${path}`, label: label() }))
        .filter(({ label }) => hasEveryWord(label)),
      ...(text ? [{ url: withQuery("/search", { q: text }), label: t("searchFor", { text }) }] : []),
    ],
  };

  const action = ({ url, label, description, scope }: Destination, index: number) => ({
    id: `${index} ${url}`,
    label,
    description,
    rightSection: scope && <EnvTag scope={scope} />,
    onClick: () => navigate(url),
  });

  return (
    <Spotlight
      shortcut={null}
      onSpotlightClose={onClose}
      query={text}
      onQueryChange={setText}
      filter={(_, actions) => actions}
      actions={Object.entries(groups)
        .filter(([, found]) => found.length > 0)
        .map(([group, found]) => ({ group, actions: found.slice(0, perGroup).map(action) }))}
      scrollable
      maxHeight={480}
      attributes={{ content: { "aria-label": t("goTo") } }}
      searchProps={{ "aria-label": t("goTo"), placeholder: t("goTo"), leftSection: <IconSearch size={18} /> }}
    />
  );
}
