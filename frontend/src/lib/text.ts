/** The words of a list that was typed with commas or spaces between them. */
export const wordsIn = (text: string) => text.split(/[\s,，]+/).filter(Boolean);

export const includesText = (text: string, part: string) => text.toLowerCase().includes(part.trim().toLowerCase());
