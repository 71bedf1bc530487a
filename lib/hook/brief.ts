// A hand-over's brief comes through the hook, since every user of the machine can read an argument.
import type { AgentEvent } from "../agents/event.ts";
import { readText } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { briefPath } from "../conversations/names/copies.ts";
import {
  LAUNCH_VARIABLE,
  launchPath,
  readLaunch,
} from "../conversations/launches/launch_record.ts";
import type { Reply } from "./reply.ts";

/** Adds the brief to the first prompt of the conversation that takes a job over. */
export async function sayBrief(
  { stateDir, event: { agent, kind, subagent, providerSession } }: {
    stateDir: string;
    event: AgentEvent;
  },
  reply: Reply,
): Promise<void> {
  const id = processEnv(LAUNCH_VARIABLE);
  // Where no event tells of the prompt, the start has redeemed the ticket.
  if (!id || subagent || (kind !== "prompt" && kind !== "start")) return;
  const ticket = readLaunch(launchPath(stateDir, id));
  if (!ticket?.key || ticket.replaces === null) return;
  if (ticket.agent !== agent || ticket.redeemedBy !== providerSession) return;
  const file = briefPath(stateDir, ticket.key);
  await reply.sayOnce("cleat:hand-over", () => readText(file) ?? "", { per: "conversation", file });
}
