/** A message of the server. web/internal/phrasebook says what the fields mean. */
export interface Entry {
  en: string;
  zh: string;
  console?: string;
  heading?: "changed" | "rights" | "overwrites" | "archivedName";
}

const files = import.meta.glob<Record<string, Entry>>("../../../web/internal/phrasebook/*.json", {
  eager: true,
  import: "default",
});

export const entries = new Map(Object.values(files).flatMap((file) => Object.entries(file)));
