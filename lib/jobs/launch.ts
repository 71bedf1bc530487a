// One run of an agent on this terminal, in this order: hold the conversation, write the launch record,
// start the agent with that record's id in its environment, and wait. Meanwhile the agent's hooks
// fill the record in. At the exit it tells what to note in the episode and what to warn the user of.
import type { Adapter, LaunchRequest } from "../agents/adapter.ts";
import { configDirOf } from "../agents/config_file.ts";
import { markReopened, recordExit, type SilentEnd } from "../conversations/episodes/amend.ts";
import { mintEpisodeId } from "../conversations/episodes/episode_id.ts";
import { lastRecordOf } from "../conversations/episodes/records.ts";
import {
  amendLaunch,
  conversationOf,
  dropUnstarted,
  isUnstarted,
  LAUNCH,
  LAUNCH_VARIABLE,
  launchOrSetAside,
  launchPath,
  type LaunchRecord,
} from "../conversations/launches/launch_record.ts";
import { copyPath } from "../conversations/names/copies.ts";
import {
  type LaunchSettings,
  type NameKey,
  namePath,
  readName,
} from "../conversations/names/records.ts";
import { homeOnRecord } from "../conversations/transcripts.ts";
import { treeAround, workspaceAround } from "../git/tree_paths.ts";
import { logProblem } from "../state/log.ts";
import { ifIntact, newRecord, writeRecord } from "../state/record.ts";
import { readBootInfo } from "../system/boot.ts";
import { Failure, quoted } from "../system/error.ts";
import { exists, remove } from "../system/files.ts";
import { dirname, isInside, realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { run } from "../system/run.ts";
import { findProgram } from "../system/shell.ts";
import { endLaunch } from "./end_agent.ts";
import { type Ending, type Foreground, runInForeground } from "./foreground.ts";
import { holdConversation } from "./hold.ts";
import { gitFoldersOf, workspaceVariables } from "./workplace.ts";

export interface LaunchPlan extends LaunchRequest, Pick<Foreground, "isQuiet" | "isBeside"> {
  adapter: Adapter;
  /** The name that the first prompt binds. */
  key: NameKey | null;
  cwd: string;
  /** The arguments that the name is to keep, where those are not `extra`. */
  kept?: Pick<LaunchSettings, "args" | "headlessArgs">;
  timeoutMs?: number;
  /** The conversation of another agent from which the name is handed over. */
  replaces?: string;
  /** The id of its launch record, for a caller that watches that. */
  id?: string;
  /** Gets the launch record as it is when the agent has exited. */
  onExit?(record: LaunchRecord): void;
}

export type Note = (message: string) => void;

/** Throws if the agent cannot start, and returns its program. */
export function checkLaunchable(
  { adapter: { label, launch }, cwd, key }:
    & Pick<LaunchPlan, "adapter" | "cwd">
    & Partial<LaunchPlan>,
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
    const tree = key && workspaceAround(cwd, key.project) || treeAround(cwd);
    throw new Failure(
      "directory_missing",
      `The conversation's directory ${cwd} is gone`,
      {
        fix: tree
          ? "`cleat resume <job>` brings it back, with its workspace"
          : "Make it again, or a link there to its new place",
      },
    );
  }
  return program;
}

/** Where the conversation last began, if it is to go on elsewhere, as after its project has moved. */
function formerDirectory(
  stateDir: string,
  { adapter, token, cwd }: LaunchPlan,
): string | undefined {
  if (!token) return undefined;
  const conversation = { agent: adapter.name, providerSession: token };
  const former = ifIntact(() => lastRecordOf(stateDir, conversation))?.launchDir;
  return former && realPath(former) !== realPath(cwd) ? former : undefined;
}

/** A conversation that began with the client's folder moved can be resumed only with it moved again. */
function movedHome(
  stateDir: string,
  { adapter, token }: LaunchPlan,
  note: Note,
): Record<string, string> {
  const moved = token && homeOnRecord(stateDir, adapter, token, ({ message }) => note(message));
  if (!moved) return {};
  const { variable, value, transcript } = moved;
  const isUsual = () => isInside(realPath(transcript), realPath(configDirOf(adapter)));
  if (processEnv(variable) || !exists(transcript) || isUsual()) return {};
  note(`The conversation is kept in ${value}, so this run has ${variable} set to that`);
  return { [variable]: value };
}

/** The status of a program that SIGHUP has ended. */
const HUNG_UP = 129;

const VERSION_TIMEOUT_MS = 30_000;

async function versionOf(program: string): Promise<string> {
  const { stdout } = await run([program, "--version"], { timeoutMs: VERSION_TIMEOUT_MS });
  return new TextDecoder().decode(stdout);
}

async function runAgent(
  stateDir: string,
  plan: LaunchPlan,
  resumes: string | null,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { adapter: { name: agent, launch, protocol }, key, cwd, extra, prompt } = plan;
  const program = checkLaunchable(plan);
  const former = formerDirectory(stateDir, plan);
  if (former && resumes && !exists(former)) {
    launch.checkResume?.({ moved: { from: former, to: cwd } });
  }
  const version = launch.needsVersion ? await versionOf(program) : undefined;
  const folders = launch.needsGitFolders ? await gitFoldersOf(cwd, note) : [];
  const id = plan.id ?? crypto.randomUUID();
  const path = launchPath(stateDir, id);
  const record = newRecord(LAUNCH, {
    agent,
    key,
    cwd,
    resumes,
    createdAt: new Date().toISOString(),
    launcherPid: Deno.pid,
    ...plan.kept ?? { args: extra },
    replaces: plan.replaces,
    isHeadless: prompt !== undefined,
    hasPrompt: (prompt ?? plan.say) !== undefined,
    episodeId: mintEpisodeId(Date.now()),
    bindsAtStart: launch.hidesPrompt?.({ prompt }) ?? false,
    stamp: readBootInfo(),
  });
  dropUnstarted(
    stateDir,
    (old) => old.key?.name === key?.name && old.key?.project === key?.project,
  );
  writeRecord(path, LAUNCH, record);
  const copy = key && copyPath(stateDir, key);
  const request = {
    ...plan,
    readable: copy && exists(copy) ? dirname(copy) : undefined,
    movedTo: former && cwd,
    version,
    writable: folders.length ? { cwd, folders } : undefined,
  };
  const env: Record<string, string> = {
    [LAUNCH_VARIABLE]: id,
    CLEAT_STATE_DIR: stateDir,
    PWD: cwd,
  };
  Object.assign(
    env,
    movedHome(stateDir, plan, note),
    workspaceVariables(stateDir, cwd),
    launch.env?.(request, processEnv),
  );
  // Inherited from an agent that runs this command, it would mark the new one as nested.
  const { shellVariable, keptPrefix } = protocol;
  if (shellVariable && processEnv(shellVariable)) env[shellVariable] = "";
  for (const name of keptPrefix ? [LAUNCH_VARIABLE, "CLEAT_STATE_DIR"] : []) {
    env[keptPrefix + name] = env[name];
  }
  // Once the agent runs, a record that cannot be kept must neither end it nor hide its status.
  const log = (error: unknown): undefined => void logProblem(stateDir, error);
  const settle = resumes === null || record.isHeadless
    ? undefined
    : await markReopened(stateDir, { agent, providerSession: resumes }).catch(log);
  let silentEnd: SilentEnd | undefined = "failed";
  // The record of a job whose terminal went before it had started is all that tells of the job.
  let isCutOff = false;
  try {
    const status = await runInForeground({
      path: program,
      args: launch.args(request),
      cwd,
      env,
      isQuiet: plan.isQuiet,
      isBeside: plan.isBeside,
      title: `cleat:${key?.name ?? agent}`,
      timeout: { ms: plan.timeoutMs, endTree: (pid) => endLaunch(stateDir, agent, id, pid) },
      // A process that is younger than its stamp would be taken for a later owner of the pid.
      onStart: (childPid) =>
        amendLaunch(stateDir, path, () => ({ childPid, stamp: readBootInfo() })).catch(log),
      onStop: () =>
        amendLaunch(stateDir, path, () => ({ interrupted: prompt === undefined })).catch(log),
    });
    try {
      const final = await launchOrSetAside(stateDir, path) ?? record;
      plan.onExit?.(final);
      silentEnd = silentEndOf(final, status);
      // The agent may be gone before this process has heard of the hang-up.
      isCutOff = (final.interrupted || status.code === HUNG_UP) && isUnstarted(final);
      await noteExit(stateDir, final, status);
      const message = status.wasTooLate
        ? `${plan.adapter.label} was ended, since it ran past --timeout`
        : exitWarning(stateDir, plan, final, status);
      if (message) note(message);
    } catch (error) {
      log(error);
    }
    return status;
  } finally {
    if (silentEnd) await settle?.(silentEnd).catch(log);
    if (!isCutOff) remove(path);
  }
}

/** Runs an agent in the foreground, and resolves to how it ended. */
export function launch(
  stateDir: string,
  plan: LaunchPlan,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { adapter, token, fork } = plan;
  if (!token || fork) return runAgent(stateDir, plan, null, note);
  return holdConversation(
    stateDir,
    adapter.name,
    token,
    () => runAgent(stateDir, plan, token, note),
  );
}

/** What the user must know after the agent has ended, if the launch did not do what was asked. */
function exitWarning(
  stateDir: string,
  { adapter, key, extra }: LaunchPlan,
  record: LaunchRecord,
  status: Deno.CommandStatus,
): string | undefined {
  const { resumes, redeemedBy, seen, followers } = record;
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
  const isKept = bound?.token === record.replaces;
  const unbound = `The name ${quoted(key.name)} ${
    isKept ? `stays with ${bound.agent}` : "is not bound"
  }`;
  if (bound && !isKept) return `${unbound} to this conversation, since another took it meanwhile`;
  if (seen.length || !status.success) {
    return `${unbound}, since the session ended before its first prompt`;
  }
  return `${unbound}, since no hook of ${label} reached cleat. If you sent a prompt, its hooks are not ` +
    `wired or not approved: run \`cleat install ${agent}\` and \`cleat doctor\``;
}

function isKilled({ signal, code }: Ending): boolean {
  return signal !== null || code > 128;
}

/** An agent that was cut off has none. One that spoke in another conversation has failed this one. */
function silentEndOf(
  { seen, interrupted }: LaunchRecord,
  ending: Ending,
): SilentEnd | undefined {
  if (seen.length) return "failed";
  if (interrupted || isKilled(ending)) return undefined;
  return ending.success ? "quit" : "failed";
}

/** A headless run is over once it has exited by itself, also if it sent no end. A killed one is lost. */
async function noteExit(
  stateDir: string,
  record: LaunchRecord,
  ending: Ending,
): Promise<void> {
  const { agent, key, createdAt, isHeadless } = record;
  // After `/clear` the process ends in the new conversation, though that has had no prompt.
  const providerSession = record.heir ?? conversationOf(record);
  // Before its first prompt a new conversation has not taken the name.
  if (providerSession === null || (record.redeemedBy ?? record.resumes) === null) return;
  const hasExited = isHeadless && !isKilled(ending);
  await recordExit(stateDir, { agent, providerSession }, {
    startedAt: createdAt,
    exitCode: ending.code,
    reason: ending.wasTooLate ? "timeout" : hasExited ? "exit" : undefined,
    boundName: key?.name ?? null,
  });
}
