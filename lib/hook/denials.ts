// Of two hooks that deny one call, some clients show only one's reason, and no hook can tell whose.
// So the texts that went with those reasons are held, and said again with the next event.
import type { Notes } from "../ledger/file.ts";
import { sleep } from "../system/time.ts";
import type { HookContext } from "./context.ts";
import { hold } from "./deliver.ts";

/** A denial must come in time, so it waits only briefly for the ledger. */
const TRIES = 25;
const PAUSE_MS = 20;

function note(context: HookContext, notes: Notes, call: string, text: string): true {
  const { hook = "" } = context.event;
  const earlier = notes.denied;
  if (earlier?.call === call && earlier.hook !== hook) {
    for (const each of [earlier.text, text]) if (each) hold(context, notes, { text: each });
  }
  notes.denied = { call, hook, text };
  return true;
}

/** `text` is what has gone out beside this hook's reason. */
export async function noteDenial(context: HookContext, text: string): Promise<void> {
  const { payload: { tool_use_id: call }, window } = context;
  if (typeof call !== "string" || !window.path) return;
  for (let tries = 0; tries < TRIES; tries++) {
    if (window.tryUpdate(({ notes }) => note(context, notes, call, text))) return;
    await sleep(PAUSE_MS);
  }
}
