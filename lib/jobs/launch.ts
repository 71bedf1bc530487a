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
function formerDirectory(dir: string, { adapter, token, cwd }: LaunchPlan): string | undefined {
  if (!token) return undefined;
  const conversation = { agent: adapter.name, providerSession: token };
  const former = tolerate(() => {}, () => lastRecordOf(dir, conversation))?.launchDir;
  return former && realPath(former) !== realPath(cwd) ? former : undefined;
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

async function run(
  dir: string,
  plan: LaunchPlan,
  resumes: string | null,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { adapter: { name: agent, launch, protocol }, key, cwd, extra, prompt } = plan;
  const program = checkLaunchable(plan);
  const former = formerDirectory(dir, plan);
  if (former && resumes && launch.needsSameDirectory && !exists(former)) {
    throw new Failure(
      "directory_missing",
      `${plan.adapter.label} knows the conversation only in ${former}, which is now ${cwd}`,
      { fix: "Move the project back, or give the job to another agent with `open --hand-over`" },
    );
  }
  const id = crypto.randomUUID();
  const path = launchPath(dir, id);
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
    bindsAtStart: prompt !== undefined && launch.hidesHeadlessPrompt === true,
    stamp: readBootInfo(),
  });
  writeRecord(path, LAUNCH, ticket);
  const copy = key && copyPath(dir, key);
  const request = {
    ...plan,
    readable: copy && exists(copy) ? dirname(copy) : undefined,
    movedTo: former && cwd,
  };
  const env: Record<string, string> = { [LAUNCH_VARIABLE]: id, CLEAT_STATE_DIR: dir, PWD: cwd };
  Object.assign(
    env,
    movedHome(dir, plan, note),
    workspaceVariables(dir, cwd),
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
    : await markReopened(dir, { agent, providerSession: resumes }).catch(() => undefined);
  let silentEnd: SilentEnd | undefined = "failed";
  try {
    const status = await runInForeground({
      path: program,
      args: launch.args(request),
      cwd,
      env,
      title: `cleat:${key?.name ?? agent}`,
      timeout: { ms: plan.timeoutMs, endTree: (pid) => endLaunch(dir, agent, id, pid) },
      onStart: (childPid) => amendLaunch(dir, path, () => ({ childPid })),
      onStop: () => amendLaunch(dir, path, () => ({ interrupted: prompt === undefined })),
    });
    try {
      const final = await launchOrSetAside(dir, path) ?? ticket;
      silentEnd = silentEndOf(final, status);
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
    if (silentEnd) await settle?.(silentEnd).catch(() => {});
    remove(path);
  }
}

/** Runs an agent in the foreground, and resolves to how it ended. */
export function launch(dir: string, plan: LaunchPlan, note: Note): Promise<Deno.CommandStatus> {
  const { adapter, token, fork } = plan;
  if (!token || fork) return run(dir, plan, null, note);
  return holdConversation(dir, adapter.name, token, () => run(dir, plan, token, note));
}
