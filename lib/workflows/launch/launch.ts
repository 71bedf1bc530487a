import type { Adapter, LaunchRequest } from "../../agents/adapter.ts";
import { Failure, quoted, tolerate } from "../../base/error.ts";
import { readStamp } from "../../base/fate.ts";
import { exists, remove } from "../../base/files.ts";
import { isInside, realPath } from "../../base/path.ts";
import { processEnv } from "../../base/platform.ts";
import { findProgram } from "../../base/shell.ts";
import { activityPath, keyOf, readEpisode } from "../../episodes/records.ts";
import { type NameKey, namePath, readName } from "../../names/records.ts";
import {
  amendTicket,
  readTicket,
  TICKET,
  type Ticket,
  TICKET_VARIABLE,
  ticketPath,
  UNUSED_TICKET,
} from "../../names/ticket.ts";
import { writeRecord } from "../../state/record.ts";
import { configDirOf } from "../install/config_file.ts";
import { runInForeground } from "./foreground.ts";
import { holdConversation } from "./hold.ts";

export interface LaunchPlan extends LaunchRequest {
  adapter: Adapter;
  /** The name that the first prompt binds. */
  key: NameKey | null;
  cwd: string;
}

export type Note = (message: string) => void;

/** What the user must know after the agent has ended, if the launch did not do what was asked. */
function verdict(
  dir: string,
  { adapter, key }: LaunchPlan,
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
      ? `${label} did not resume ${quoted(resumes)}, and may no longer know it.${kept}`
      : undefined;
  }
  const bound = key && readName(namePath(dir, key));
  if (!key || (bound && [redeemedBy, ...followers].includes(bound.token))) return undefined;
  const unbound = `The name ${quoted(key.name)} is not bound`;
  if (bound) return `${unbound} to this conversation, since another took it meanwhile`;
  if (seen.length) return `${unbound}, since the session ended before its first prompt`;
  return `${unbound}, since no hook of ${label} reached cleat. If you sent a prompt, its hooks are not ` +
    `wired or not approved: run \`cleat install ${agent}\` and \`cleat doctor\``;
}

/** Throws if the agent cannot start, and returns its program. */
export function checkLaunchable({ adapter: { label, launch }, cwd }: LaunchPlan): string {
  const program = findProgram(launch.program);
  if (!program) {
    throw new Failure(
      "agent_missing",
      `Cannot find ${label}`,
      { fix: `Put \`${launch.program}\` on PATH` },
    );
  }
  if (!exists(cwd)) {
    throw new Failure(
      "directory_missing",
      `The conversation's directory ${cwd} is gone`,
      { fix: "Make it again, for a workspace with `cleat open --workspace`" },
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
  const [variable, pattern] = adapter.launch.home ?? [];
  if (!variable || !token || processEnv(variable)) return {};
  const key = keyOf({ agent: adapter.name, providerSession: token });
  const transcript = tolerate(() => {}, () => readEpisode(activityPath(dir, key)))?.transcript;
  const value = transcript?.match(pattern!)?.[1];
  if (
    !value || !exists(transcript!) ||
    isInside(realPath(transcript!), realPath(configDirOf(adapter)))
  ) return {};
  note(`The conversation is kept in ${value}, so this run has ${variable} set to that`);
  return { [variable]: value };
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
    args: extra,
    resumes,
    createdAt: new Date().toISOString(),
    launcherPid: Deno.pid,
    ...UNUSED_TICKET,
    bindsAtStart: prompt !== undefined && launch.hidesHeadlessPrompt === true,
    stamp: readStamp() ?? null,
  };
  writeRecord(path, TICKET, ticket);
  const env: Record<string, string> = { [TICKET_VARIABLE]: id, CLEAT_STATE_DIR: dir, PWD: cwd };
  Object.assign(env, movedHome(dir, plan, note));
  // Inherited from an agent that runs this command, it would mark the new one as nested.
  const { shellVariable, keptPrefix } = dialect;
  if (shellVariable && processEnv(shellVariable)) env[shellVariable] = "";
  for (const name of keptPrefix ? [TICKET_VARIABLE, "CLEAT_STATE_DIR"] : []) {
    env[keptPrefix + name] = env[name];
  }
  try {
    const status = await runInForeground({
      path: program,
      args: launch.args(plan),
      cwd,
      env,
      onStart: (childPid) => amendTicket(dir, path, () => ({ childPid })),
      onStop: () => amendTicket(dir, path, () => ({ interrupted: prompt === undefined })),
    });
    try {
      const message = verdict(dir, plan, readTicket(path) ?? ticket, status);
      if (message) note(message);
    } catch {
      // The terminal may be gone, and the agent's status matters more.
    }
    return status;
  } finally {
    remove(path);
  }
}

/** Runs an agent in the foreground, and resolves to how it ended. */
export function launch(dir: string, plan: LaunchPlan, note: Note): Promise<Deno.CommandStatus> {
  const { adapter, token, fork } = plan;
  if (!token || fork) return run(dir, plan, null, note);
  return holdConversation(dir, adapter.name, token, () => run(dir, plan, token, note));
}
