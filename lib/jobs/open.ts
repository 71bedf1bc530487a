// This folder starts, reaches and ends agents. `cleat open` is its main path, in this order:
//
// 1. Read the name (`start.ts`), which says whether this is a new conversation, a resume or a fork.
// 2. Hold the name, so that no second `open` can take it (`hold.ts`).
// 3. Choose the directory, and make or restore its workspace (`workplace.ts`).
// 4. For a hand-over, write the brief for the new agent (`hand_over.ts`).
// 5. Run the agent (`launch.ts`). Its first prompt binds the name. With `-d`, this step happens in a
//    new window (`detach.ts`). `headless.ts` runs it for a caller that wants data.
//
// `resume.ts` launches from an episode instead of a name. `go.ts` and `stop.ts` act on one that runs.
import type { Adapter } from "../agents/adapter.ts";
import { adapterOf, adapters, requireAdapter } from "../agents/all.ts";
import { isOnPath } from "../agents/config_file.ts";
import { openWindowFor, type Started } from "./detach.ts";
import { holdForHandOver, holdName } from "./hold.ts";
import { directoryOf } from "../conversations/lookup.ts";
import { labelOf } from "../conversations/markdown.ts";
import { checkName, conflict } from "../conversations/names/bind.ts";
import {
  type NameKey,
  namePath,
  type NameRecord,
  readName,
} from "../conversations/names/records.ts";
import { Git } from "../git/git.ts";
import { workspaceAround } from "../git/tree_paths.ts";
import { Failure, quoted, usage } from "../system/error.ts";
import { findProgram, type Invocation } from "../system/shell.ts";
import { checkWindows } from "../terminals/window.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { checkAtRest, conversationsOf, prepareBrief } from "./hand_over.ts";
import { checkLaunchable, launch, type LaunchPlan, type Note } from "./launch.ts";
import { type WantedJob, workplaceFor } from "./workplace.ts";

export interface OpenRequest {
  key: NameKey;
  /** Where a new conversation starts. */
  cwd: string;
  agent?: string;
  forkFrom?: string;
  /** Moves the name to a new conversation of `agent`. */
  handOver?: boolean;
  prompt?: string;
  say?: string;
  timeoutMs?: number;
  /** Replaces the arguments on record. */
  args?: string[];
  /** The workspace that is asked for, if any. */
  job?: WantedJob;
  /** Needed with `job`, and where `needsWorkspaces` says so. */
  workspaces?: Workspaces;
}

/** What is done with the plan, while its name is held. */
type Use<T> = (plan: LaunchPlan) => Promise<T>;

/** Outside a repository git reads the user's own config. */
async function configuredAgent(cwd: string): Promise<Adapter | undefined> {
  const name = findProgram("git") && await new Git(cwd).ask(["config", "--get", "cleat.agent"]);
  if (!name) return undefined;
  const adapter = adapterOf(name);
  if (adapter) return adapter;
  throw new Failure("unknown_agent", `The git setting cleat.agent is ${quoted(name)}`, {
    fix: `Set it to one of ${adapters.map((each) => each.name).join(", ")}`,
  });
}

async function defaultAgent(cwd: string, note: Note): Promise<Adapter> {
  const configured = await configuredAgent(cwd);
  if (configured) return configured;
  const found = adapters.filter(isOnPath);
  if (!found.length) {
    throw new Failure("agent_missing", "Found no agent on PATH", {
      fix: "Install one, or give --agent",
    });
  }
  if (found.length > 1) {
    note(
      `Starting ${found[0].label}. --agent chooses another, and so does \`git config cleat.agent\``,
    );
  }
  return found[0];
}

function forkSource(
  stateDir: string,
  { key, forkFrom }: OpenRequest,
  existing?: NameRecord,
): NameRecord | undefined {
  if (forkFrom === undefined) return undefined;
  if (existing) {
    throw new Failure(
      "name_exists",
      `The name ${quoted(key.name)} is taken`,
      { fix: "Fork to a new one, or leave out --fork-from" },
    );
  }
  const source = readName(namePath(stateDir, { ...key, name: forkFrom }));
  if (!source) {
    throw new Failure(
      "not_found",
      `There is no name ${quoted(forkFrom)}`,
      { fix: "See `cleat name list`" },
    );
  }
  const { label, launch } = requireAdapter(source.agent);
  if (launch.canFork) return source;
  throw new Failure(
    "cannot_fork",
    `${label} has no way to fork a conversation from the command line`,
  );
}

/** Whether the conversation that a name would resume or fork began in a workspace. */
export function needsWorkspaces(stateDir: string, key: NameKey, forkFrom?: string): boolean {
  const record = readName(namePath(stateDir, { ...key, name: forkFrom ?? key.name }));
  return !!record && !!workspaceAround(directoryOf(stateDir, record), key.project);
}

export function checkPrompts(
  { prompt, say, timeoutMs }: Pick<OpenRequest, "prompt" | "say" | "timeoutMs">,
): void {
  if (prompt !== undefined && say !== undefined) throw usage("Give either --say or --prompt");
  if (say?.trim() === "") throw usage("--say needs a text");
  if (timeoutMs !== undefined && prompt === undefined) throw usage("--timeout needs --prompt");
}

/** A headless run may skip every permission, which the next person must not inherit. */
function argumentsFor(
  { args: given, prompt }: OpenRequest,
  record?: NameRecord,
): Pick<LaunchPlan, "extra" | "kept"> {
  const { args = [], headlessArgs = null } = record ?? {};
  if (prompt === undefined) {
    return { extra: given ?? args, kept: { args: given ?? args, headlessArgs } };
  }
  return {
    extra: given ?? headlessArgs ?? args,
    kept: { args, headlessArgs: given ?? headlessArgs },
  };
}

function recordToHandOver(stateDir: string, { key, agent, forkFrom }: OpenRequest): NameRecord {
  if (agent === undefined) throw usage("--hand-over needs --agent");
  if (forkFrom !== undefined) throw usage("Give either --hand-over or --fork-from");
  const record = readName(namePath(stateDir, key));
  if (!record) {
    throw new Failure("not_found", `There is no name ${quoted(key.name)} to hand over`, {
      fix: "See `cleat name list`, or give a conversation one with `cleat name bind`",
    });
  }
  if (record.agent !== agent) return record;
  throw usage(`${quoted(key.name)} is with ${agent} already. Leave out --hand-over to resume it`);
}

function handOver<T>(stateDir: string, request: OpenRequest, note: Note, use: Use<T>): Promise<T> {
  const { key, prompt, say, timeoutMs } = request;
  const first = recordToHandOver(stateDir, request);
  const adapter = requireAdapter(request.agent!);
  checkLaunchable({ adapter, cwd: stateDir });
  return holdForHandOver(stateDir, first, checkAtRest(stateDir, first), async () => {
    const existing = recordToHandOver(stateDir, request);
    const conversations = await conversationsOf(stateDir, existing, note);
    const home = directoryOf(stateDir, existing);
    const cwd = await workplaceFor(stateDir, { ...request, home, existing }, note);
    checkLaunchable({ adapter, cwd });
    const instruction = prompt ?? say;
    const opening = await prepareBrief(stateDir, existing, conversations, {
      adapter,
      cwd,
      instruction,
    });
    if (checkAtRest(stateDir, existing)) {
      note(
        `${labelOf(existing.agent)} is still open. What you tell it from now on is not passed on`,
      );
    }
    return use({
      adapter,
      key,
      cwd,
      ...argumentsFor(request),
      [prompt === undefined ? "say" : "prompt"]: opening,
      timeoutMs,
      replaces: existing.token,
    });
  });
}

export function planName<T>(
  stateDir: string,
  request: OpenRequest,
  note: Note,
  use: Use<T>,
): Promise<T> {
  const { key, agent, prompt, say, timeoutMs } = request;
  checkName(key.name);
  if (request.handOver) return handOver(stateDir, request, note, use);
  const read = () => {
    const existing = readName(namePath(stateDir, key));
    const record = forkSource(stateDir, request, existing) ?? existing;
    if (record && agent && record.agent !== agent) throw conflict(record);
    return { existing, record };
  };
  // What can never succeed is said first, so that no caller retries it as busy.
  read();
  return holdName(stateDir, key, async () => {
    const { existing, record } = read();
    const chosen = record?.agent ?? agent;
    const adapter = chosen === undefined
      ? await defaultAgent(request.cwd, note)
      : requireAdapter(chosen);
    checkLaunchable({ adapter, cwd: stateDir });
    if (record) adapter.launch.checkResume?.({ say });
    const home = record && directoryOf(stateDir, record);
    const cwd = await workplaceFor(stateDir, { ...request, home, existing }, note);
    return use({
      adapter,
      key,
      cwd,
      ...argumentsFor(request, record),
      prompt,
      say,
      timeoutMs,
      token: record?.token,
      fork: record !== existing,
    });
  });
}

/** Resumes the conversation of a name on this terminal, or starts the one that will have it. */
export function openName(
  stateDir: string,
  request: OpenRequest,
  note: Note,
): Promise<Deno.CommandStatus> {
  return planName(stateDir, request, note, (plan) => launch(stateDir, plan, note));
}

/** `openName` in a new window. It resolves once the agent is launched. */
export async function startName(
  stateDir: string,
  request: OpenRequest,
  cleat: Invocation,
  note: Note,
): Promise<Started> {
  await checkWindows();
  const plan = await planName(stateDir, request, note, (plan) => Promise.resolve(plan));
  const options = { cleat, name: request.key.name, variables: "caller" } as const;
  const launched = await openWindowFor(stateDir, plan, options);
  return await launched();
}
