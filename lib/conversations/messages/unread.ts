// Messages that nobody can take any more. A client that is killed, or unwired, calls no hook to drop them.
import { filesIn } from "../../state/folder.ts";
import { skipProblem } from "../../state/record.ts";
import { isOlder } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import type { Conversations } from "../conversations.ts";
import { readOpenRecords } from "../episodes/query.ts";
import { addressOf, Mailbox, MAILBOXES } from "./mailbox.ts";

/** After `/clear` a mailbox has no conversation for a moment. */
const GRACE_MS = 60_000;

/** The mailboxes of conversations that neither run nor wait to be resumed. */
export function orphanedMailboxes(
  { stateDir, open, interrupted, launches, problems }: Conversations,
): Mailbox[] {
  // A record that cannot be read may be a running agent's.
  if (problems.length) return [];
  const inUse = new Set([
    ...[...open, ...interrupted].map(addressOf),
    ...launches.map(({ episodeId }) => episodeId),
  ]);
  return filesIn(stateDir, MAILBOXES).filter((path) => isOlder(path, GRACE_MS))
    .map((path) => basename(path).slice(0, -MAILBOXES.suffix.length))
    .filter((address) => !inUse.has(address))
    .map((address) => new Mailbox(stateDir, address));
}

/** Resolves to how many messages the agents of one client had not read. */
export async function dropMailOf(stateDir: string, agent: string): Promise<number> {
  let count = 0;
  for (const episode of readOpenRecords(stateDir, skipProblem).open) {
    if (episode.agent === agent) count += await new Mailbox(stateDir, addressOf(episode)).empty();
  }
  return count;
}

export function describeUnread(count: number, job: string): string {
  return `Dropped ${count === 1 ? "a message" : `${count} messages`} that ${job} had not read`;
}
