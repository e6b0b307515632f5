import "./entries.css";
import { Button, Paper } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useReducer, useState } from "react";
import { useNavigate } from "react-router";
import { entriesQuery, queryClient } from "@/api/queries";
import { isEditable } from "@/api/rights";
import { OverridePanel } from "@/features/overrides/OverridePanel";
import { MissingEntry } from "@/features/rename/MissingEntry";
import { baseOf, hasSelector } from "@/lib/overrides";
import { entryUrl, type Ref, refIn, scopeUrl, spellRef, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { AddEntryDialog } from "./AddEntryDialog";
import { EntryList } from "./EntryList";
import { EntryPanel } from "./EntryPanel";
import { Holds } from "./holding";
import { OpenUnasked } from "./OpenUnasked";
import { droppedFiles, type Picked, useFilePickers } from "./pickFiles";
import { t } from "./strings";
import { UploadDialog } from "./UploadDialog";
import { useListed } from "./useListed";

export default function EntriesPage() {
  const scope = useScope();
  const editable = isEditable(scope);
  const navigate = useNavigate();
  const named = refIn(useUrlState()[0]);
  // An override opens beside the list, in which its entry is marked.
  const override = named && hasSelector(named) ? named : undefined;
  const chosen = named && baseOf(named);
  const list = useQuery(entriesQuery(scope.name, { draft: true }));
  const [adding, setAdding] = useState<Ref["kind"]>();
  const [picked, setPicked] = useState<Picked[]>();
  const [dropping, setDropping] = useState(false);
  const [openedAt] = useState(scope.revision);
  const [holds, countHold] = useReducer((count: number, step: 1 | -1) => count + step, 0);
  const listed = useListed(list.data?.entries, chosen, holds > 0);
  // A new count starts the open entry afresh.
  const [opening, setOpening] = useState(0);
  const reopen = () => setOpening((count) => count + 1);
  const pickers = useFilePickers(setPicked);
  const add = [
    { label: t("newFile"), run: () => setAdding("file") },
    { label: t("newItem"), run: () => setAdding("item") },
    { label: t("uploadFiles"), run: pickers.pickFiles },
    { label: t("uploadFolder"), run: pickers.pickFolder },
  ];

  useEffect(() => {
    if (scope.revision !== openedAt) queryClient.invalidateQueries();
  }, [scope.revision, openedAt]);

  function show(entry: Ref) {
    navigate(entryUrl(scope.name, entry));
    reopen();
  }

  return (
    <Loaded query={list}>
      {(loaded) => {
        const { entries } = loaded;
        // A finding names an entry without its kind, and its link takes that for a file.
        const item = !listed && entries.find(({ kind, name }) => kind === "item" && name === chosen?.name);
        return (
          <section
            aria-label={t("title")}
            className="entries"
            data-dropping={dropping}
            onDragOver={(event) => {
              if (!editable || !event.dataTransfer.types.includes("Files")) return;
              event.preventDefault();
              setDropping(true);
            }}
            onDragLeave={() => setDropping(false)}
            // Captured, or the editor would paste the file's text.
            onDropCapture={(event) => {
              if (!editable || !event.dataTransfer.types.includes("Files")) return;
              event.preventDefault();
              event.stopPropagation();
              setDropping(false);
              droppedFiles(event.dataTransfer).then(setPicked);
            }}
          >
            {entries.length > 0 && <EntryList entries={entries} chosen={listed} add={editable ? add : []} />}
            {!chosen && entries[0] && <OpenUnasked to={entryUrl(scope.name, entries[0])} />}
            {item && named && !list.isFetching && <OpenUnasked to={entryUrl(scope.name, { ...named, kind: "item" })} />}
            <Holds value={countHold}>
              {override && !item && (
                <OverridePanel
                  key={`${opening} ${spellRef(override)}`}
                  chosen={override}
                  held={holds > 0}
                  reopen={reopen}
                />
              )}
              {listed && !override && (
                <EntryPanel key={`${opening} ${spellRef(listed)}`} listed={listed} held={holds > 0} reopen={reopen} />
              )}
            </Holds>
            {chosen && !override && !listed && !item && entries.length > 0 && !list.isFetching && (
              <Paper>
                <MissingEntry entry={chosen} entries={entries}>
                  <Empty title={t("noSuchEntry", { name: chosen.name })} hint={t("noSuchEntryHint")} />
                </MissingEntry>
              </Paper>
            )}
            {entries.length === 0 && (
              <Paper style={{ gridColumn: "1 / -1" }} py="xl">
                <Empty title={t("none")} hint={editable ? t("noneHint") : undefined}>
                  {editable &&
                    add.map(({ label, run }) => (
                      <Button key={label} variant="default" onClick={run}>
                        {label}
                      </Button>
                    ))}
                  {editable && (
                    <LinkButton to={scopeUrl(scope.name, "settings")} variant="default">
                      {t("extendOrImport")}
                    </LinkButton>
                  )}
                </Empty>
              </Paper>
            )}
            {pickers.inputs}
            {adding && (
              <AddEntryDialog kind={adding} list={loaded} onAdded={show} onClose={() => setAdding(undefined)} />
            )}
            {picked && (
              <UploadDialog
                picked={picked}
                list={loaded}
                openedAt={openedAt}
                onAdded={show}
                onClose={() => setPicked(undefined)}
              />
            )}
          </section>
        );
      }}
    </Loaded>
  );
}
