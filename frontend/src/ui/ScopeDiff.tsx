import { useQuery } from "@tanstack/react-query";
import { diffQuery } from "@/api/queries";
import { diffSource } from "@/api/wholeTexts";
import { type Ref, spellRef } from "@/lib/urls";
import { DiffList } from "./DiffList";
import { Loaded } from "./Loaded";

interface Props {
  scope: string;
  query: Parameters<typeof diffQuery>[1];
  /** The one entry to show. */
  only?: Ref;
}

/** Reads and shows the difference between two of a scope's releases, or that of the draft. */
export function ScopeDiff({ scope, query, only }: Props) {
  const diff = useQuery(diffQuery(scope, query));
  return (
    <Loaded query={diff}>
      {(loaded) => (
        <DiffList
          entries={loaded.entries.filter((entry) => !only || spellRef(entry) === spellRef(only))}
          source={diffSource(scope, loaded, query.own)}
        />
      )}
    </Loaded>
  );
}
