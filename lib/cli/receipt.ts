import type { Told } from "../jobs/tell.ts";

/** What has become of a message to `job`, as a sentence. */
export function receiptOf(job: string, { status, reason }: Told): string {
  return {
    delivered: `Delivered to ${job}.`,
    queued: `Queued for ${job}: ${reason}.`,
    held: `Held for ${job}: ${reason}. It gets the message with your next prompt there.`,
  }[status];
}
