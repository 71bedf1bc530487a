// What a command tells the cleat in a new window, and what that answers. The prompt and the variables
// go through this private file, since every user of the machine can read a command line.
import * as z from "zod/mini";
import { fileIn, filesIn, type Folder } from "../../state/folder.ts";
import { readRecord, recordKind, type RecordOf, writeRecord } from "../../state/record.ts";
import { safeFileName } from "../../system/file_name.ts";
import { isOlder, remove } from "../../system/files.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import { openObject } from "../../system/schema.ts";

const REQUEST = recordKind(1, ({ text, texts, number }) => ({
  /** The command that waits for the answer. It deletes the file when it stops waiting. */
  callerPid: number,
  /** The window takes this out of the file before it does anything else. */
  order: z.nullable(openObject({
    agent: text,
    /** With `null`, the window keeps the variables that it has. */
    env: z.nullable(z.record(text, text)),
    /** The rest of a `LaunchPlan`. */
    plan: openObject({
      key: z.nullable(openObject({ project: text, name: text })),
      cwd: text,
      extra: texts,
    }),
  })),
  /** How the launch has ended: with the agent's status and last words, or with cleat's failure. */
  answer: z.nullable(z.union([
    openObject({ exitCode: number, output: text }),
    openObject({ code: text, message: text, retryable: z.boolean() }),
  ])),
}));

export type WindowRequest = RecordOf<typeof REQUEST>;

/** No command waits this long, so the file's own was killed. */
function isAbandoned(path: string): boolean {
  return isOlder(path, 5 * 60_000);
}

export const WINDOW_REQUESTS: Folder = {
  name: "window-requests",
  suffix: ".json",
  expiry: { canDelete: isAbandoned },
};

function pathOf(stateDir: string, id: string): string {
  return fileIn(stateDir, WINDOW_REQUESTS, safeFileName(id));
}

export function writeRequest(stateDir: string, id: string, order: WindowRequest["order"]): void {
  // They may hold keys, and `gc` comes only now and then.
  for (const path of filesIn(stateDir, WINDOW_REQUESTS).filter(isAbandoned)) remove(path);
  writeRecord(pathOf(stateDir, id), REQUEST, { callerPid: Deno.pid, order, answer: null });
}

export function readRequest(stateDir: string, id: string): WindowRequest | undefined {
  return readRecord(pathOf(stateDir, id), REQUEST);
}

/** Changes a request, or with `null` deletes it. Resolves to what it was, if it was still there. */
export function amendRequest(
  stateDir: string,
  id: string,
  change: Partial<WindowRequest> | null,
): Promise<WindowRequest | undefined> {
  return withLock(pooledLock(`${stateDir}/locks/window-requests`, id), () => {
    const old = readRequest(stateDir, id);
    if (!change) remove(pathOf(stateDir, id));
    else if (old) writeRecord(pathOf(stateDir, id), REQUEST, { ...old, ...change });
    return old;
  });
}
