// Some clients delete old conversations, so a name can outlive its own.
import { adapterOf } from "../agents/all.ts";
import type { Retention } from "../agents/transcript.ts";
import { readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { labelOf } from "../conversations/markdown.ts";
import type { NameRecord } from "../conversations/names/records.ts";
import { envWith, homeOnRecord, storedBy, storeLocationOf } from "../conversations/transcripts.ts";
import { ifReadable, quoted } from "../system/error.ts";
import { fileInfo } from "../system/files.ts";
import { type Finding, warning } from "../system/finding.ts";
import { lazy } from "../system/schema.ts";
import { someOf } from "../system/text.ts";
import { DAY_MS } from "../system/time.ts";

const SOON_MS = 7 * DAY_MS;

export interface Expiry {
  record: NameRecord;
  retention: Retention;
  /** From when the client may delete it, in epoch milliseconds. */
  at: number;
  isGone: boolean;
}

/**
 * For those of the names whose clients delete conversations. A conversation counts as gone only if
 * everything that could tell otherwise was read.
 */
export async function expiriesOf(stateDir: string, names: NameRecord[]): Promise<Expiry[]> {
  const expiries: Expiry[] = [];
  let areRecordsRead = true;
  const conversations = lazy(() => readConversations(stateDir, () => areRecordsRead = false));
  const mayRun = ({ agent, token }: NameRecord) => {
    const episode = conversations().openOf({ agent, providerSession: token });
    return !areRecordsRead || (!!episode && isLive(episode));
  };
  for (const [agent, records] of Map.groupBy(names, (record) => record.agent)) {
    const adapter = adapterOf(agent);
    const store = (await adapter?.transcripts?.())?.store;
    if (!adapter || !store?.retention) continue;
    let isStoreRead = true;
    const stored = await storedBy(adapter, () => isStoreRead = false);
    const written = new Map(stored.map(({ transcript }) => [transcript.id, transcript.writtenAt]));
    for (const record of records) {
      let isSure = isStoreRead;
      const moved = homeOnRecord(stateDir, adapter, record.token, () => isSure = false);
      ifReadable(() => {
        const retention = store.retention!(storeLocationOf(adapter, envWith(moved)));
        const writtenAt = (moved && fileInfo(moved.transcript)?.mtime?.getTime()) ??
          written.get(record.token);
        if (!retention) return;
        const at = (writtenAt ?? Date.parse(record.updated)) + retention.ms;
        const isGone = writtenAt === undefined;
        // A conversation that was never seen here may be on another machine, or not yet written.
        if (!isGone || (!mayRun(record) && isSure && (moved || at < Date.now()))) {
          expiries.push({ record, retention, at, isGone });
        }
      });
    }
  }
  return expiries;
}

/** What has gone or will within a week, with the setting that decides it. */
export function expiryWarnings(expiries: Expiry[]): Finding[] {
  const urgent = expiries.filter(({ at, isGone }) => isGone || at - Date.now() < SOON_MS);
  const groups = Map.groupBy(urgent, ({ isGone, retention }) => `${isGone} ${retention.file}`);
  return Array.from(groups.values(), (group) => {
    const [{ record: { agent }, retention: { ms, setting, file }, isGone }] = group;
    const names = someOf(group.map(({ record }) => quoted(record.name)));
    const rule = `${labelOf(agent)} deletes a conversation after ${
      Math.round(10 * ms / DAY_MS) / 10
    } days without use`;
    const raise = `raise ${setting} in ${file}`;
    return isGone
      ? warning(
        "conversation_gone",
        `${rule}, and no longer has that of ${names}`,
        `\`cleat name forget\` frees a name. To keep others, ${raise}`,
      )
      : warning(
        "conversation_expiring",
        `${rule}, which is within a week for ${names}`,
        `Continue it, or ${raise}`,
      );
  });
}
