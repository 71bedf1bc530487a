// `install` and `uninstall` put cleat into the agents' configs, and take it out. For each file:
//   1. The adapter parses the entries that start cleat, which show the user's choices (wired.ts).
//   2. The adapter renders the entries that those choices and the new flags call for.
//   3. The two lists are compared (compare.ts), and the differences make the new text (plan.ts).
//   4. The file is written, and the user hears what the client will make of it (config_check.ts).
// `doctor` takes the same first three steps. `--on` wires a command of the user's (user_command.ts).
import type { Adapter } from "../agents/adapter.ts";
import { adapters, requireAdapter } from "../agents/all.ts";
import {
  configPathOf,
  isPresent,
  type Scope,
  targetOf,
  writeConfig,
} from "../agents/config_file.ts";
import { ownHooksOf } from "../agents/own_hooks.ts";
import type { FoundEntry } from "../agents/wiring.ts";
import { skipProblem } from "../state/record.ts";
import { asFailure, Failure, ifReadable, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { currentDirectory, dirname } from "../system/path.ts";
import { commandLine } from "../system/shell.ts";
import { printable } from "../system/text.ts";
import { configProblems, voidedApprovals } from "./config_check.ts";
import { extensionPathOf, planExtension } from "./extension.ts";
import {
  type Action,
  type InstallRequest,
  type Plan,
  planInstall,
  planUninstall,
  readTarget,
  type Target,
} from "./plan.ts";
import { planUserCommand, runsThroughCleat } from "./user_command.ts";
import { outdatedEntries } from "./compare.ts";
import { isInstalled, readWiredFiles } from "./wired.ts";

export interface Outcome
  extends Pick<Plan, "choices" | "repairs" | "editedLines" | "blocksRules" | "stateDir"> {
  agent: string;
  path: string;
  changed: boolean;
  /** What the user must still do. */
  todo: string | null;
  diff: string | null;
}

function chooseAgents(action: Action, names: string[]): Adapter[] {
  if (names.length) return [...new Set(names)].map(requireAdapter);
  const found = adapters.filter((adapter) => action === "uninstall" || isPresent(adapter));
  if (found.length) return found;
  throw new Failure(
    "no_agents",
    "Found no agent on this machine",
    { fix: "Name one, as in `cleat install claude`" },
  );
}

/** What the client will make of cleat's entries, once they are written. */
function todoAfterInstall({ adapter, path, before, after }: Plan, self: string[]): string[] {
  const problems = configProblems(adapter, new Map([[path, after ?? ""]]), Deno.cwd(), self);
  const todo = problems.map(({ message, fix }) => `${message}. ${fix}.`);
  const { afterInstall } = adapter.wiring;
  return before !== after && afterInstall ? [...todo, afterInstall] : todo;
}

/** What stays of what the request is about: cleat in the other scope, and the user's own hooks. */
function todoAfterUninstall(plan: Plan, request: InstallRequest): string[] {
  const { adapter, path } = plan;
  const flags = (["rules", "messages", "worktrees"] as const).filter((flag) => request[flag]);
  const remove = (isShared: boolean, more: string[]) => {
    const words = ["cleat", "uninstall", adapter.name, ...isShared ? ["--scope", "project"] : []];
    return `remove it with \`${commandLine("posix", [...words, ...more])}\`.`;
  };
  const isMeant = (entry: FoundEntry) =>
    isInstalled(entry) && (!flags.length || flags.some((flag) => entry.options[flag]));
  const wired = readWiredFiles(adapter, Deno.cwd(), request.self).files
    .filter((file) => file.path !== path && file.entries.some(isMeant))
    .map(({ path, isShared }) =>
      `It is still wired in ${path}: ${remove(isShared, flags.map((flag) => `--${flag}`))}`
    );
  if (flags.length) return wired;
  const hooks = ownHooksOf(adapter, Deno.cwd(), skipProblem).filter(({ isCertain }) => isCertain)
    .map(({ path, isShared, words }) =>
      `A hook of your own stays in ${path}: ${remove(isShared, ["--", ...words])}`
    );
  const commands = adapter.wiring.commandsPath(path);
  const isDeleted = plan.before !== undefined && plan.after === undefined;
  const stopped = isDeleted && runsThroughCleat(plan) && exists(commands)
    ? [`The commands in ${commands} no longer run without cleat's plugin.`]
    : [];
  return [...stopped, ...wired, ...new Set(hooks)];
}

/** Whether a user's command would not run, since the plugin that runs it is missing or out of date. */
function needsPlugin(target: Target, request: InstallRequest): boolean {
  if (!runsThroughCleat(target)) return false;
  const file = readTarget(target, request);
  return !file.entries.length || outdatedEntries(target.adapter, file, request.self).length > 0;
}

/** The plans for one agent. Each is made only once the one before it has been applied. */
function* plansFor(target: Target, request: InstallRequest): Generator<Plan> {
  const { action, command, self } = request;
  if (action === "install" && (!command || needsPlugin(target, request))) {
    const plan = planInstall(target, request);
    yield { ...plan, todo: [...plan.todo, ...todoAfterInstall(plan, self)] };
    yield* planExtension(plan, request);
  } else if (action === "uninstall" && !command) {
    const plan = planUninstall(target, request);
    yield { ...plan, todo: [...plan.todo, ...todoAfterUninstall(plan, request)] };
    yield* planExtension(plan, request);
  }
  if (command) yield planUserCommand(target, command, request);
}

async function diffOf(path: string, { before = "", after = "" }: Plan): Promise<string> {
  const { createTwoFilesPatch } = await import("diff");
  return createTwoFilesPatch(path, path, before, after).replace(/^[^]*?(?=^--- )/m, "");
}

export function chooseTargets(
  names: string[],
  { action, scope, worktrees }: { action: Action; scope: Scope; worktrees: boolean },
): Target[] {
  const chosen = chooseAgents(action, names);
  if (worktrees && !chosen.some((adapter) => adapter.worktrees)) {
    const able = adapters.filter((adapter) => adapter.worktrees).map(({ name }) => name);
    throw usage(`--worktrees needs an agent with worktree hooks, such as ${able.join(" or ")}`);
  }
  if (worktrees && scope === "project" && action === "install") {
    throw new Failure("usage", "--worktrees would break worktrees for a colleague without cleat", {
      fix: "Use --scope user",
    });
  }
  const [user, project] = (["user", "project"] as const).map((each) => (adapter: Adapter) =>
    targetOf(configPathOf(adapter, each, Deno.cwd()))
  );
  const shared = scope === "project" && action === "install" &&
    chosen.find((adapter) => ifReadable(() => user(adapter)) === project(adapter));
  if (shared) {
    throw new Failure("usage", `Here the project's file is your own, ${user(shared)}`, {
      fix: "Use --scope user",
    });
  }
  const cwd = scope === "project" ? currentDirectory() : Deno.cwd();
  return chosen.map((adapter) => ({ adapter, path: configPathOf(adapter, scope, cwd) }));
}

/** The folders that a change to the file writes in. */
export function foldersOf({ adapter, path }: Target): string[] {
  return [path, adapter.wiring.commandsPath(path), extensionPathOf({ adapter, path }) ?? path]
    .flatMap((each) => [dirname(each), dirname(targetOf(each))]);
}

async function apply(plan: Plan, self: string[], dryRun: boolean): Promise<Outcome> {
  const { adapter, path, before, after, todo, ...report } = plan;
  const changed = before !== after;
  if (changed && !dryRun) writeConfig(path, after);
  const voided = changed ? voidedApprovals(adapter, path, plan, self) : [];
  return {
    ...report,
    agent: adapter.name,
    path,
    changed,
    todo: printable([...voided, ...todo].join(" ")) || null,
    diff: changed && dryRun ? await diffOf(path, plan) : null,
  };
}

/** One agent's broken file does not hold up the others. `failure` tells of all that failed. */
export async function applyWiring(
  targets: Target[],
  request: InstallRequest,
  dryRun: boolean,
): Promise<{ outcomes: Outcome[]; failure?: Failure }> {
  const outcomes: Outcome[] = [];
  const failures: Failure[] = [];
  for (const target of targets) {
    try {
      for (const plan of plansFor(target, request)) {
        outcomes.push(await apply(plan, request.self, dryRun));
      }
    } catch (error) {
      failures.push(asFailure(error));
    }
  }
  const message = failures.map((failure) => failure.message).join(". ");
  return { outcomes, failure: failures[0] && new Failure(failures[0].code, message) };
}
