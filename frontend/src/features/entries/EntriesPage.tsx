import "./entries.css";
import { Button, Paper } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Navigate, useNavigate } from "react-router";
import { entriesQuery } from "@/api/queries";
import { isEditable } from "@/api/rights";
import { entryUrl, type Ref, refIn, scopeUrl, spellRef, useUrlState } from "@/lib/urls";
import { useScope } from "@/lib/useScope";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { LinkButton } from "@/ui/links";
import { AddEntryDialog } from "./AddEntryDialog";
import { EntryList } from "./EntryList";
import { EntryPanel } from "./EntryPanel";
import { droppedFiles, type Picked, useFilePickers } from "./pickFiles";
import { t } from "./strings";
import { UploadDialog } from "./UploadDialog";

export default function EntriesPage() {
  const scope = useScope();
  const editable = isEditable(scope);
  const navigate = useNavigate();
  const chosen = refIn(useUrlState()[0]);
  const list = useQuery(entriesQuery(scope.name, { draft: true }));
  const [adding, setAdding] = useState<Ref["kind"]>();
  const [picked, setPicked] = useState<Picked[]>();
  const [dropping, setDropping] = useState(false);
  // An open entry is read once, so that text never changes under the cursor. A new count reads it again.
  const [opening, setOpening] = useState(0);
  const reopen = () => setOpening((count) => count + 1);
  const pickers = useFilePickers(setPicked);
  const add = [
    { label: t("newFile"), run: () => setAdding("file") },
    { label: t("newItem"), run: () => setAdding("item") },
    { label: t("uploadFiles"), run: pickers.pickFiles },
    { label: t("uploadFolder"), run: pickers.pickFolder },
  ];

  function show(entry: Ref) {
    navigate(entryUrl(scope.name, entry));
    reopen();
  }

  return (
    <Loaded query={list}>
      {({ entries }) => {
        const listed = entries.find((entry) => chosen && spellRef(entry) === spellRef(chosen));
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
            {!chosen && entries[0] && <Navigate replace to={entryUrl(scope.name, entries[0])} />}
            {listed && <EntryPanel key={`${opening} ${spellRef(listed)}`} listed={listed} reopen={reopen} />}
            {chosen && !listed && entries.length > 0 && !list.isFetching && (
              <Paper>
                <Empty title={t("noSuchEntry", { name: chosen.name })} hint={t("noSuchEntryHint")} />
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
              <AddEntryDialog kind={adding} entries={entries} onAdded={show} onClose={() => setAdding(undefined)} />
            )}
            {picked && (
              <UploadDialog picked={picked} entries={entries} onAdded={show} onClose={() => setPicked(undefined)} />
            )}
          </section>
        );
      }}
    </Loaded>
  );
}
