import { remove } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { basename, dirname } from "../system/path.ts";
import { conversationKey } from "../state/conversation.ts";
import { filesIn } from "../state/folder.ts";
import { orSetAside } from "../state/record.ts";
import { stronger } from "./entry.ts";
import { changeLedger, fill, lockOfLedger, readLedgerRecord } from "./file.ts";
import { Ledger } from "./ledger.ts";
import { keyOfLedger, LEDGERS, type Window } from "./paths.ts";

/** Gives one conversation's ledgers, its subagents' too, to another id. Safe to run again after a kill. */
export async function moveLedgers(stateDir: string, from: Window, to: Window): Promise<void> {
  const [oldKey, newKey] = [from, to].map((each) =>
    conversationKey(each.agent, each.providerSession)
  );
  if (oldKey === newKey) return;
  for (const path of filesIn(stateDir, LEDGERS).filter((each) => keyOfLedger(each) === oldKey)) {
    const target = `${dirname(path)}/${newKey}${basename(path).slice(oldKey.length)}`;
    // The two may share a lock, so they are taken in turn, until the old one has stood still.
    for (let isMoved = false; !isMoved;) {
      const record = await withLock(
        lockOfLedger(path),
        () => orSetAside(path, () => readLedgerRecord(path)),
      );
      const old = new Ledger();
      const oldNotes = fill(old, record);
      await changeLedger(target, new Ledger(), (ledger, notes) => {
        Object.assign(notes, { ...oldNotes, ...notes, reset: notes.reset, sent: notes.sent });
        for (const [id, entry] of old.loaded) {
          ledger.loaded.set(id, stronger(ledger.get(id), entry));
        }
        ledger.lastPrompt ||= old.lastPrompt;
        if (!ledger.recentPrompts.length) ledger.recentPrompts = old.recentPrompts;
      });
      isMoved = await withLock(lockOfLedger(path), () => {
        if (JSON.stringify(readLedgerRecord(path)) !== JSON.stringify(record)) return false;
        remove(path);
        return true;
      });
    }
  }
}
