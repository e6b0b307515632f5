import { Modal, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useState } from "react";
import { Link, useNavigate } from "react-router";
import { scopesQuery, searchQuery } from "@/api/queries";
import type { Match } from "@/api/schema";
import { spellingsOf } from "@/lib/patterns";
import { fromMatch, includesText, trimPasted } from "@/lib/text";
import { keyUrl, matchUrl, scopeUrl, withQuery } from "@/lib/urls";
import { useReturnFocus } from "@/lib/useReturnFocus";
import { spellName } from "@/ui/EntryName";
import { Marked } from "@/ui/Marked";
import { EnvTag } from "@/ui/ScopeName";
import { pages, useLinks } from "./pages";
import { t } from "./strings";

const mostOfAKind = 8;

interface Destination {
  url: string;
  label: string;
  detail?: string;
  scope?: string;
}

const toDestination = (match: Match, typed: string): Destination => ({
  url: match.key ? keyUrl(match.scope, match) : matchUrl(match),
  label: match.key ?? spellName(match.name),
  detail: [match.scope, match.key && spellName(match.name), fromMatch(match.value, typed, 12)]
    .filter(Boolean)
    .join(" · "),
  scope: match.scope,
});

/** Scopes, pages and keys that match a text. A key of that very name comes before those that only hold it. */
function useDestinations(text: string) {
  const [settled] = useDebouncedValue(text, 150);
  const scopes = useQuery(scopesQuery).data ?? [];
  const search = useQuery(searchQuery({ q: settled, limit: 200 }));
  const links = useLinks(pages);
  const hasEveryWord = (name: string) => text.split(/\s+/).every((word) => includesText(name, word));
  const distance = ({ label }: Destination) => (includesText(label, text) ? label.length : 1000);
  const keys = (settled === text && search.data?.matches.map((match) => toDestination(match, text))) || [];
  const destinations: Destination[] = [
    ...scopes
      .filter((scope) => !scope.archived && hasEveryWord(spellingsOf(scope.name)))
      .slice(0, mostOfAKind)
      .map(({ name }) => ({ url: scopeUrl(name), label: name, scope: name })),
    ...links.filter(({ label }) => hasEveryWord(label)).map(({ path, label }) => ({ url: `/${path}`, label })),
    ...keys.sort((a, b) => distance(a) - distance(b)).slice(0, mostOfAKind),
    ...(text ? [{ url: withQuery("/search", { q: text }), label: t("searchFor", { text }) }] : []),
  ];
  return {
    destinations,
    searching: settled !== text || search.isLoading,
    skipped: text !== "" && search.data?.secretsSkipped,
  };
}

export function Palette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  useReturnFocus();
  const [{ text, chosen }, setState] = useState({ text: "", chosen: 0 });
  const { destinations, searching, skipped } = useDestinations(trimPasted(text));
  const optionId = (position: number) => `destination-${position}`;
  const chosenId = optionId(chosen);
  useEffect(() => void document.getElementById(chosenId)?.scrollIntoView({ block: "nearest" }), [chosenId]);

  function steer(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    const destination = destinations[chosen];
    if (step === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (step) return setState({ text, chosen: (chosen + step + destinations.length) % destinations.length });
    if (destination) navigate(destination.url);
    onClose();
  }

  return (
    <Modal opened onClose={onClose} title={t("goTo")} size="lg">
      <TextInput
        role="combobox"
        aria-label={t("goTo")}
        aria-expanded
        aria-controls="destinations"
        aria-activedescendant={chosenId}
        autoComplete="off"
        autoFocus
        data-autofocus
        size="md"
        maxLength={500}
        leftSection={<IconSearch size={18} />}
        value={text}
        onChange={(event) => setState({ text: event.target.value, chosen: 0 })}
        onKeyDown={steer}
      />
      <div id="destinations" role="listbox" aria-label={t("goTo")} aria-busy={searching} className="destinations">
        {[...destinations.entries()].map(([position, { url, label, detail, scope }]) => (
          <Link
            key={position}
            id={optionId(position)}
            to={url}
            role="option"
            className="destination"
            tabIndex={-1}
            aria-selected={position === chosen}
            onClick={onClose}
          >
            <div>
              <Text size="sm" fw={600} truncate>
                <Marked text={label} typed={text} />
              </Text>
              <Text size="xs" c="dimmed" truncate>
                <Marked text={detail ?? ""} typed={text} />
              </Text>
            </div>
            {scope && <EnvTag scope={scope} />}
          </Link>
        ))}
      </div>
      <Text size="xs" c="dimmed" mt="xs" role="status">
        {t(searching ? "searching" : "paletteHint")} {!searching && skipped && t("secretsSkipped")}
      </Text>
    </Modal>
  );
}
