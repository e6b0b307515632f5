import { type ChangeEvent, useRef } from "react";
import { t } from "./strings";

/** A file from the user's disk, with the name that it gets in the scope. */
export interface Picked {
  name: string;
  file: File;
}

const belowTop = (path: string) => path.slice(path.indexOf("/") + 1);

async function filesIn(entry: FileSystemEntry): Promise<Picked[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  for (;;) {
    // Each call gives only the next batch.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}

/** A folder dropped alone stands for its content. Among other things it keeps its name. */
export async function droppedFiles(transfer: DataTransfer): Promise<Picked[]> {
  const roots = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (roots.length === 0) return [...transfer.files].map((file) => ({ name: file.name, file }));
  const found = (await Promise.all(roots.map(filesIn))).flat();
  return roots.length === 1 ? found.map(({ name, file }) => ({ name: belowTop(name), file })) : found;
}

/** Opens the browser's choosers of files and of a folder. Render `inputs`. */
export function useFilePickers(onPick: (picked: Picked[]) => void) {
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);

  function picked({ target }: ChangeEvent<HTMLInputElement>) {
    onPick([...(target.files ?? [])].map((file) => ({ name: belowTop(file.webkitRelativePath) || file.name, file })));
    target.value = "";
  }

  return {
    pickFiles: () => files.current?.click(),
    pickFolder: () => folder.current?.click(),
    inputs: (
      <>
        <input ref={files} type="file" hidden multiple aria-label={t("uploadFiles")} onChange={picked} />
        <input
          ref={folder}
          type="file"
          hidden
          aria-label={t("uploadFolder")}
          onChange={picked}
          {...{ webkitdirectory: "" }}
        />
      </>
    ),
  };
}
