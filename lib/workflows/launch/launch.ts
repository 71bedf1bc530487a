import type { Adapter, LaunchRequest } from "../../agents/adapter.ts";
import { Failure, quoted } from "../../base/error.ts";
import { readStamp } from "../../base/fate.ts";
import { exists, remove } from "../../base/files.ts";
import { dirname, isInside, realPath } from "../../base/path.ts";
import { processEnv } from "../../base/platform.ts";
import { findProgram } from "../../base/shell.ts";
import { markReopened, recordExit } from "../../episodes/amend.ts";
import { copyPath } from "../../names/copies.ts";
import { type LaunchSettings, type NameKey, namePath, readName } from "../../names/records.ts";
import {
  amendTicket,
  conversationOf,
  readTicket,
  TICKET,
  type Ticket,
  TICKET_VARIABLE,
  ticketPath,
  UNUSED_TICKET,
} from "../../names/ticket.ts";
import { writeRecord } from "../../state/record.ts";
import { restoreCommand } from "../../workspaces/layout.ts";
import { treeAround } from "../../workspaces/place/around.ts";
import { homeOnRecord } from "../history/stores.ts";
import { configDirOf } from "../install/config_file.ts";
import { type Ending, runInForeground } from "./foreground.ts";
import { holdConversation } from "./hold.ts";
import { workspaceVariables } from "./workplace.ts";

export interface LaunchPlan extends LaunchRequest {
  adapter: Adapter;
  /** The name that the first prompt binds. */
  key: NameKey | null;
  cwd: string;
  /** The arguments that the name is to keep, where those are not `extra`. */
  kept?: Pick<LaunchSettings, "args" | "headlessArgs">;
  timeoutMs?: number;
  /** The conversation of another agent from which the name is handed over. */
  replaces?: string;
}

export type Note = (message: string) => void;

/** What the user must know after the agent has ended, if the launch did not do what was asked. */
function verdict(
  dir: string,
  { adapter, key, extra }: LaunchPlan,
  ticket: Ticket,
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
  const bound = key && readName(namePath(dir, key));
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

/** Throws if the agent cannot start, and returns its program. */
export function checkLaunchable(
  { adapter: { label, launch }, cwd }: Pick<LaunchPlan, "adapter" | "cwd">,
): string {
  const program = findProgram(launch.program);
  if (!program) {
    throw new Failure(
      "agent_missing",
      `Cannot find ${label}`,
      { fix: `Put \`${launch.program}\` on PATH` },
    );
  }
  if (!exists(cwd)) {
    const tree = treeAround(cwd);
    throw new Failure(
      "directory_missing",
      `The conversation's directory ${cwd} is gone`,
      {
        fix: tree
          ? `To get its workspace back, run this in the project: ${restoreCommand(tree)}`
          : "Make it again, or a link there to its new place",
      },
    );
  }
  return program;
}

/** A conversation that began with the client's folder moved can be resumed only with it moved again. */
function movedHome(
  dir: string,
  { adapter, token }: LaunchPlan,
  note: Note,
): Record<string, string> {
  const moved = token && homeOnRecord(dir, adapter, token);
  if (!moved) return {};
  const { variable, value, transcript } = moved;
  const isUsual = () => isInside(realPath(transcript), realPath(configDirOf(adapter)));
  if (processEnv(variable) || !exists(transcript) || isUsual()) return {};
  note(`The conversation is kept in ${value}, so this run has ${variable} set to that`);
  return { [variable]: value };
}

function isKilled({ signal, code }: Ending): boolean {
  return signal !== null || code > 128;
}

/** A headless run is over once it has exited by itself, also if it sent no end. A killed one is lost. */
async function noteExit(dir: string, ticket: Ticket, ending: Ending): Promise<void> {
  const { agent, key, createdAt, isHeadless } = ticket;
  const providerSession = conversationOf(ticket);
  if (providerSession === null) return;
  const hasExited = isHeadless && !isKilled(ending);
  await recordExit(dir, { agent, providerSession }, {
    startedAt: createdAt,
    exitCode: ending.code,
    reason: ending.wasTooLate ? "timeout" : hasExited ? "exit" : undefined,
    boundName: key?.name ?? null,
  });
}

async function run(
  dir: string,
  plan: LaunchPlan,
  resumes: string | null,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { adapter: { name: agent, launch, dialect }, key, cwd, extra, prompt } = plan;
  const program = checkLaunchable(plan);
  const id = crypto.randomUUID();
  const path = ticketPath(dir, id);
  const ticket: Ticket = {
    agent,
    key,
    cwd,
    resumes,
    createdAt: new Date().toISOString(),
    launcherPid: Deno.pid,
    ...UNUSED_TICKET,
    ...plan.kept ?? { args: extra },
    replaces: plan.replaces ?? null,
    isHeadless: prompt !== undefined,
    bindsAtStart: prompt !== undefined && launch.hidesHeadlessPrompt === true,
    stamp: readStamp() ?? null,
  };
  writeRecord(path, TICKET, ticket);
  const copy = key && copyPath(dir, key);
  const request = { ...plan, readable: copy && exists(copy) ? dirname(copy) : undefined };
  const env: Record<string, string> = { [TICKET_VARIABLE]: id, CLEAT_STATE_DIR: dir, PWD: cwd };
  Object.assign(
    env,
    movedHome(dir, plan, note),
    workspaceVariables(dir, cwd),
    launch.env?.(request, processEnv),
  );
  // Inherited from an agent that runs this command, it would mark the new one as nested.
  const { shellVariable, keptPrefix } = dialect;
  if (shellVariable && processEnv(shellVariable)) env[shellVariable] = "";
  for (const name of keptPrefix ? [TICKET_VARIABLE, "CLEAT_STATE_DIR"] : []) {
    env[keptPrefix + name] = env[name];
  }
  const unmark = resumes === null || ticket.isHeadless
    ? undefined
    : await markReopened(dir, { agent, providerSession: resumes }).catch(() => undefined);
  let isCut = false;
  try {
    const status = await runInForeground({
      path: program,
      args: launch.args(request),
      cwd,
      env,
      title: `cleat:${key?.name ?? agent}`,
      timeoutMs: plan.timeoutMs,
      onStart: (childPid) => amendTicket(dir, path, () => ({ childPid })),
      onStop: () => amendTicket(dir, path, () => ({ interrupted: prompt === undefined })),
    });
    try {
      const final = readTicket(path) ?? ticket;
      isCut = !final.seen.length && (final.interrupted || isKilled(status));
      await noteExit(dir, final, status);
      const message = status.wasTooLate
        ? `${plan.adapter.label} was ended, since it ran past --timeout`
        : verdict(dir, plan, final, status);
      if (message) note(message);
    } catch {
      // The terminal may be gone, and the agent's status matters more.
    }
    return status;
  } finally {
    if (!isCut) await unmark?.().catch(() => {});
    remove(path);
  }
}

/** Runs an agent in the foreground, and resolves to how it ended. */
export function launch(dir: string, plan: LaunchPlan, note: Note): Promise<Deno.CommandStatus> {
  const { adapter, token, fork } = plan;
  if (!token || fork) return run(dir, plan, null, note);
  return holdConversation(dir, adapter.name, token, () => run(dir, plan, token, note));
}
