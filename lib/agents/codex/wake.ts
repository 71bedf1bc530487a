import { messageOf } from "../../system/error.ts";
import { run } from "../../system/run.ts";
import type { Sleeper } from "../adapter.ts";
import { objectOf, recordsIn } from "../common/client_files.ts";
import { WAKE_UP } from "../protocol.ts";
import { TURN_MARKS } from "./status.ts";

const QUEUE_MS = 30_000;

/** It queues a fixed phrase, since `ps` shows an argument, and nothing can be taken out of that queue. */
export async function wake(
  { providerSession, transcript, env, isMyTurn }: Sleeper,
): Promise<string | undefined> {
  const last = transcript &&
    recordsIn(transcript, "tail", TURN_MARKS).find(({ type }) => type === "event_msg");
  // It would print "Queued", and send nothing.
  if (last && objectOf(last.payload).type === "turn_aborted") {
    return "Codex cannot be woken after Esc";
  }
  if (!await isMyTurn()) return undefined;
  const words = ["codex", "queue", `--thread=${providerSession}`, `--message=${WAKE_UP}`];
  try {
    const { code, stderr } = await run(words, { env, timeoutMs: QUEUE_MS });
    return code === 0
      ? undefined
      : `\`codex queue\` has failed: ${stderr.trim().split("\n").at(-1)}`;
  } catch (error) {
    return `\`codex queue\` has failed: ${messageOf(error)}`;
  }
}
