import { configDirOf } from "../agents/config_file.ts";
import { markReopened, type SilentEnd } from "../conversations/episodes/amend.ts";
import { lastRecordOf } from "../conversations/episodes/records.ts";
import { holdConversation } from "../conversations/launches/hold.ts";
import {
  amendLaunch,
  LAUNCH,
  LAUNCH_VARIABLE,
  launchOrSetAside,
  launchPath,
} from "../conversations/launches/launch_record.ts";
import { copyPath } from "../conversations/names/copies.ts";
import { homeOnRecord } from "../conversations/transcripts.ts";
import { treeAround, workspaceAround } from "../git/tree_paths.ts";
import { newRecord, writeRecord } from "../state/record.ts";
import { readBootInfo } from "../system/boot.ts";
import { Failure, tolerate } from "../system/error.ts";
import { exists, remove } from "../system/files.ts";
import { dirname, isInside, realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { findProgram } from "../system/shell.ts";
import { restoreCommand } from "../workspaces/clone/layout.ts";
import { endLaunch } from "./end_agent.ts";
import { noteExit, silentEndOf, verdict } from "./exit.ts";
import { runInForeground } from "./foreground.ts";
import type { LaunchPlan } from "./launch_plan.ts";
import { workspaceVariables } from "./workplace.ts";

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
          ? `To get its workspace back, run this in the project: ${restoreCommand(tree)}`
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
  const former = tolerate(() => {}, () => lastRecordOf(stateDir, conversation))?.launchDir;
  return former && realPath(former) !== realPath(cwd) ? former : undefined;
}

/** A conversation that began with the client's folder moved can be resumed only with it moved again. */
function movedHome(
  stateDir: string,
  { adapter, token }: LaunchPlan,
  note: Note,
): Record<string, string> {
  const moved = token && homeOnRecord(stateDir, adapter, token);
  if (!moved) return {};
  const { variable, value, transcript } = moved;
  const isUsual = () => isInside(realPath(transcript), realPath(configDirOf(adapter)));
  if (processEnv(variable) || !exists(transcript) || isUsual()) return {};
  note(`The conversation is kept in ${value}, so this run has ${variable} set to that`);
  return { [variable]: value };
}

async function run(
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
  const id = crypto.randomUUID();
  const path = launchPath(stateDir, id);
  const ticket = newRecord(LAUNCH, {
    agent,
    key,
    cwd,
    resumes,
    createdAt: new Date().toISOString(),
    launcherPid: Deno.pid,
    ...plan.kept ?? { args: extra },
    replaces: plan.replaces,
    isHeadless: prompt !== undefined,
    bindsAtStart: launch.hidesPrompt?.({ prompt }) ?? false,
    stamp: readBootInfo(),
  });
  writeRecord(path, LAUNCH, ticket);
  const copy = key && copyPath(stateDir, key);
  const request = {
    ...plan,
    readable: copy && exists(copy) ? dirname(copy) : undefined,
    movedTo: former && cwd,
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
  const settle = resumes === null || ticket.isHeadless
    ? undefined
    : await markReopened(stateDir, { agent, providerSession: resumes }).catch(() => undefined);
  let silentEnd: SilentEnd | undefined = "failed";
  try {
    const status = await runInForeground({
      path: program,
      args: launch.args(request),
      cwd,
      env,
      title: `cleat:${key?.name ?? agent}`,
      timeout: { ms: plan.timeoutMs, endTree: (pid) => endLaunch(stateDir, agent, id, pid) },
      onStart: (childPid) => amendLaunch(stateDir, path, () => ({ childPid })),
      onStop: () => amendLaunch(stateDir, path, () => ({ interrupted: prompt === undefined })),
    });
    try {
      const final = await launchOrSetAside(stateDir, path) ?? ticket;
      silentEnd = silentEndOf(final, status);
      await noteExit(stateDir, final, status);
      const message = status.wasTooLate
        ? `${plan.adapter.label} was ended, since it ran past --timeout`
        : verdict(stateDir, plan, final, status);
      if (message) note(message);
    } catch {
      // The terminal may be gone, and the agent's status matters more.
    }
    return status;
  } finally {
    if (silentEnd) await settle?.(silentEnd).catch(() => {});
    remove(path);
  }
}

/** Runs an agent in the foreground, and resolves to how it ended. */
export function launch(
  stateDir: string,
  plan: LaunchPlan,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { adapter, token, fork } = plan;
  if (!token || fork) return run(stateDir, plan, null, note);
  return holdConversation(stateDir, adapter.name, token, () => run(stateDir, plan, token, note));
}
