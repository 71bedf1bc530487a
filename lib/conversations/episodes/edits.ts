// Who has edited which file lately: one record for each file, so that a hook lists no folder.
import * as z from "zod/mini";
import { fileIn, filesIn, type Folder } from "../../state/folder.ts";
import {
  orReport,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  writeRecord,
} from "../../state/record.ts";
import { checksumOf } from "../../system/checksum.ts";
import { ifReadable, type OnProblem } from "../../system/error.ts";
import { isOlder, readText, writeAtomic } from "../../system/files.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import { basename } from "../../system/path.ts";
import { openObject } from "../../system/schema.ts";
import type { Episode } from "./episode.ts";
import { keyOf } from "./records.ts";

/** How long an edit counts. */
const RECENT_MS = 30 * 60_000;
const MAX_EDITORS = 32;

const RECORD = recordKind(1, ({ text, texts }) => ({
  path: text,
  editors: z.array(openObject({
    agent: text,
    providerSession: text,
    /** Its last edit of the file. */
    at: text,
    /** The keys of the other conversations that it has been told of. */
    told: texts,
  })),
}));

export type Edits = RecordOf<typeof RECORD>;
export type Editor = Edits["editors"][number];

const expiry: Folder["expiry"] = {
  canDelete: (path) => isOlder(path, RECENT_MS),
  lock: (stateDir, path) => lockOf(stateDir, basename(path).split(".")[0]),
};

export const EDITS: Folder = {
  name: "edits",
  suffix: ".json",
  read: (path) => readRecord(path, RECORD),
  expiry,
};

/** Empty files that let `ls` find the records with several editors, and read no other. */
export const CONTESTED: Folder = { name: "contested", suffix: "", expiry };

function lockOf(stateDir: string, stem: string): string {
  return pooledLock(`${stateDir}/locks/edits`, stem);
}

function recent(editors: Editor[] = []): Editor[] {
  return editors.filter(({ at }) => Math.abs(Date.now() - Date.parse(at)) <= RECENT_MS);
}

/** Records an edit. Resolves to the other editors that `counts` accepts, each of them only once. */
export function noteEdit(
  stateDir: string,
  conversation: Pick<Editor, "agent" | "providerSession">,
  path: string,
  counts: (other: Editor) => boolean,
  onProblem: OnProblem,
): Promise<Editor[]> {
  const stem = checksumOf(path);
  const file = fileIn(stateDir, EDITS, stem);
  return withLock(lockOf(stateDir, stem), () => {
    const record = orSetAside(file, () => readRecord(file, RECORD), onProblem);
    // Two paths may share a checksum, and then the later one takes the record.
    const editors = record?.path === path ? recent(record.editors) : [];
    const own = editors.find((editor) => keyOf(editor) === keyOf(conversation));
    const others = editors.filter((editor) => editor !== own).slice(1 - MAX_EDITORS);
    const isTold = (other: Editor) => own?.told.includes(keyOf(other));
    const news = others.filter((other) => !isTold(other) && counts(other));
    const told = [...others.filter(isTold), ...news].map(keyOf);
    const { agent, providerSession } = conversation;
    const editor = { ...own, agent, providerSession, at: new Date().toISOString(), told };
    writeRecord(file, RECORD, { ...record, path, editors: [...others, editor] });
    if (others.length) writeAtomic(fileIn(stateDir, CONTESTED, stem), "");
    return news;
  });
}

/** The files that several conversations have edited lately. */
export function contestedFiles(stateDir: string, onProblem: OnProblem): Edits[] {
  return filesIn(stateDir, CONTESTED).filter((mark) => !isOlder(mark, RECENT_MS)).flatMap(
    (mark) => {
      const record = orReport(
        onProblem,
        () => readRecord(fileIn(stateDir, EDITS, basename(mark)), RECORD),
      );
      return record ? { ...record, editors: recent(record.editors) } : [];
    },
  );
}

/** A hook cannot look at processes, so a reader that finds an agent gone leaves word here. */
export const GONE: Folder = {
  name: "gone",
  suffix: "",
  expiry: { canDelete: (path, { retentionMs }) => isOlder(path, Math.min(RECENT_MS, retentionMs)) },
};

type LastSeen = Pick<Episode, "agent" | "providerSession" | "lastSeenAt">;

/** The mark holds the time of the last event, so any later event voids it. */
export function isKnownGone(stateDir: string, episode: LastSeen): boolean {
  return ifReadable(() => readText(fileIn(stateDir, GONE, keyOf(episode)))) === episode.lastSeenAt;
}

export function noteGone(stateDir: string, episode: LastSeen): void {
  const mayHaveEdits = Date.now() - Date.parse(episode.lastSeenAt) <= RECENT_MS;
  if (!mayHaveEdits || !episode.providerSession || isKnownGone(stateDir, episode)) return;
  // A reader works on a state dir that it cannot write to, too.
  ifReadable(() => writeAtomic(fileIn(stateDir, GONE, keyOf(episode)), episode.lastSeenAt));
}
