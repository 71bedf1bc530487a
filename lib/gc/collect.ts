// `gc` keeps the state dir small, beside running hooks. Each step frees what the next may drop:
//
// 1. Episodes that have long been lost are closed (`history.ts`).
// 2. Closed episodes past the retention are dropped, except the last one of a named conversation.
// 3. The ledgers of conversations that are no longer on record are dropped.
// 4. Every other folder's own rule is applied, and what killed writes left is removed (`leftovers.ts`).
import { Failure, messageOf, type OnProblem } from "../system/error.ts";
import { exists, fileInfo, writeAtomic } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { DAY_MS, parseTimeSpan } from "../system/time.ts";
import { readConversations } from "../conversations/conversations.ts";
import { orphanedMailboxes } from "../conversations/messages/unread.ts";
import { allNames } from "../conversations/names/bind.ts";
import { isIndexInUse, NAME_INDEX } from "../conversations/names/records.ts";
import { conversationKey } from "../state/conversation.ts";
import { skipProblem } from "../state/record.ts";
import { fileIn } from "../state/folder.ts";
import { logProblem } from "../state/log.ts";
import { closeLost, dropEpisodes, dropLedgers, type IsNamed } from "./history.ts";
import { dropLeftovers } from "./leftovers.ts";
import { type Counts, Sweep, type SweepOptions } from "./sweep.ts";

const RETENTION_MS = 90 * DAY_MS;
const AUTOMATIC_BUDGET_MS = 150;

export function retentionSetting(): number {
  const setting = processEnv("CLEAT_RETENTION");
  if (setting === "off") return Infinity;
  try {
    return setting ? parseTimeSpan(setting) : RETENTION_MS;
  } catch (error) {
    throw new Failure("usage", `CLEAT_RETENTION: ${messageOf(error)}`);
  }
}

/** The records themselves outlast a lost index, and the index shows a name that is bound meanwhile. */
function nameLookup(stateDir: string, onProblem: OnProblem): IsNamed {
  const records = allNames(stateDir, onProblem);
  const keys = new Set(records.map(({ agent, token }) => conversationKey(agent, token)));
  return (key) => keys.has(key) || isIndexInUse(stateDir, fileIn(stateDir, NAME_INDEX, key));
}

async function sweepAll(sweep: Sweep): Promise<void> {
  const isNamed = nameLookup(sweep.stateDir, sweep.options.onProblem);
  const open = await closeLost(sweep);
  await dropLedgers(sweep, isNamed, open, await dropEpisodes(sweep, isNamed));
  const mailboxes = orphanedMailboxes(readConversations(sweep.stateDir, skipProblem));
  await sweep.each("other", mailboxes, (mailbox) => sweep.options.dryRun || mailbox.empty());
  await dropLeftovers(sweep);
}

/** Bounds the state dir. It is safe beside running hooks, and leaves what it cannot read. */
export async function collect(stateDir: string, options: SweepOptions): Promise<Counts> {
  const sweep = new Sweep(stateDir, options);
  await sweepAll(sweep);
  return sweep.counts;
}

/** Runs `gc` for a moment if a day has passed since it last did. It never fails its command. */
export async function collectIfDue(stateDir: string): Promise<void> {
  const lastRun = `${stateDir}/last-gc`;
  try {
    if (processEnv("CLEAT_RETENTION") === "off" || !exists(stateDir)) return;
    const last = fileInfo(lastRun)?.mtime?.getTime();
    if (last !== undefined && Math.abs(Date.now() - last) < DAY_MS) return;
    writeAtomic(lastRun, "");
    if (last === undefined) return;
    // `doctor` reports the records that cannot be read.
    const sweep = new Sweep(stateDir, {
      retentionMs: retentionSetting(),
      budgetMs: AUTOMATIC_BUDGET_MS,
      onProblem() {},
    });
    await sweepAll(sweep);
    // What is left waits an hour, not a day.
    const soon = new Date(Date.now() - DAY_MS + DAY_MS / 24);
    if (!sweep.isComplete) Deno.utimeSync(lastRun, soon, soon);
  } catch (error) {
    logProblem(stateDir, error);
  }
}
