// What the end of a launched agent means, for its episode and for the user.
import { recordExit, type SilentEnd } from "../conversations/episodes/amend.ts";
import { conversationOf, type LaunchRecord } from "../conversations/launches/launch_record.ts";
import { namePath, readName } from "../conversations/names/records.ts";
import { quoted } from "../system/error.ts";
import type { Ending } from "./foreground.ts";
import type { LaunchPlan } from "./launch_plan.ts";

/** What the user must know after the agent has ended, if the launch did not do what was asked. */
export function verdict(
  stateDir: string,
  { adapter, key, extra }: LaunchPlan,
  ticket: LaunchRecord,
  status: Deno.CommandStatus,
): string | undefined {
  const { resumes, redeemedBy, seen, followers } = ticket;
  const { label, name: agent } = adapter;
  if (resumes !== null) {
    const kept = key
      ? ` The name is kept: \`cleat name forget\` frees ${quoted(key.name)} for a new one`
      : "";
    if (redeemedBy !== null && redeemedBy !== resumes && !followers.includes(redeemedBy)) {
      return `${label} did not continue ${quoted(resumes)}, but worked in ${
        quoted(redeemedBy)
      }.${kept}`;
    }
    const isRefused = !status.success && !status.signal && !seen.includes("start") &&
      redeemedBy === null;
    return isRefused
      ? `${label} did not resume ${quoted(resumes)}, and may no longer know it${
        extra.length ? `, or may refuse ${quoted(extra.join(" "))}` : ""
      }.${kept}`
      : undefined;
  }
  const bound = key && readName(namePath(stateDir, key));
  if (!key || (bound && [redeemedBy, ...followers].includes(bound.token))) return undefined;
  const isKept = bound?.token === ticket.replaces;
  const unbound = `The name ${quoted(key.name)} ${
    isKept ? `stays with ${bound.agent}` : "is not bound"
  }`;
  if (bound && !isKept) return `${unbound} to this conversation, since another took it meanwhile`;
  if (seen.length || status.signal) {
    return `${unbound}, since the session ended before its first prompt`;
  }
  return `${unbound}, since no hook of ${label} reached cleat. If you sent a prompt, its hooks are not ` +
    `wired or not approved: run \`cleat install ${agent}\` and \`cleat doctor\``;
}

function isKilled({ signal, code }: Ending): boolean {
  return signal !== null || code > 128;
}

/** An agent that was cut off has none. One that spoke in another conversation has failed this one. */
export function silentEndOf(
  { seen, interrupted }: LaunchRecord,
  ending: Ending,
): SilentEnd | undefined {
  if (seen.length) return "failed";
  if (interrupted || isKilled(ending)) return undefined;
  return ending.success ? "quit" : "failed";
}

/** A headless run is over once it has exited by itself, also if it sent no end. A killed one is lost. */
export async function noteExit(
  stateDir: string,
  ticket: LaunchRecord,
  ending: Ending,
): Promise<void> {
  const { agent, key, createdAt, isHeadless } = ticket;
  const providerSession = conversationOf(ticket);
  if (providerSession === null) return;
  const hasExited = isHeadless && !isKilled(ending);
  await recordExit(stateDir, { agent, providerSession }, {
    startedAt: createdAt,
    exitCode: ending.code,
    reason: ending.wasTooLate ? "timeout" : hasExited ? "exit" : undefined,
    boundName: key?.name ?? null,
  });
}
