import { listDir, remove } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import { stronger } from "./entry.ts";
import { fill, lockOfLedger, readLedgerRecord } from "./file.ts";
import { Ledger } from "./ledger.ts";
import { stemOf, stemOfFile, type Window } from "./paths.ts";

/** Gives one conversation's ledgers, its subagents' too, to another id. Safe to run again after a kill. */
export async function moveLedgers(dir: string, from: Window, to: Window): Promise<void> {
  const [folder, stem] = [`${dir}/ledgers`, stemOf(from)];
  if (stem === stemOf(to)) return;
  for (const name of listDir(folder, ".json").filter((name) => stemOfFile(name) === stem)) {
    const path = `${folder}/${name}`;
    // The two may share a lock, so they are taken in turn, until the old one has stood still.
    for (let isMoved = false; !isMoved;) {
      const record = readLedgerRecord(path);
      const old = new Ledger();
      fill(old, record);
      await Ledger.update(`${folder}/${stemOf(to)}${name.slice(stem.length)}`, (ledger) => {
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
