// A write whose answer is lost may or may not have been made. The server knows, by the id that the write was sent with.
import { signal } from "@/lib/signal";
import { api, call, NotDone, Unanswered } from "./client";
import type { Receipt } from "./schema";

/** How many writes the console is asking about. */
export const inquiries = signal(0);
/** That of the last write which was made though its answer was lost, until the user has read it. */
export const lateReceipt = signal<Receipt | undefined>(undefined);

const askEveryMillis = 1000;

/** Asks once. A write that has not been made by then never is. */
export const settleWrite = (id: string) => call(api.POST("/api/v1/writes/{id}/settle", { params: { path: { id } } }));

async function inquire(writeId: string) {
  inquiries.set(inquiries.get() + 1);
  for (;;) {
    const receipt = await settleWrite(writeId).catch(() => undefined);
    if (receipt) {
      inquiries.set(inquiries.get() - 1);
      return receipt;
    }
    await new Promise((resume) => setTimeout(resume, askEveryMillis));
  }
}

/**
 * The receipt of a write that failed with this error and was made all the same. It waits for as long as the server
 * is away, and throws for a write that was not made.
 */
export async function receiptDespite(error: unknown): Promise<Receipt> {
  if (!(error instanceof Unanswered)) throw error;
  const receipt = await inquire(error.writeId);
  if (!receipt.done) throw new NotDone();
  return receipt;
}
