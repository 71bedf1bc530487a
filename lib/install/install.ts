// `install` and `uninstall`: which files they change, and changing each.
import type { Adapter } from "../agents/adapter.ts";
import { adapters, requireAdapter } from "../agents/all.ts";
import {
  configPathOf,
  isPresent,
  type Scope,
  targetOf,
  writeConfig,
} from "../agents/config_file.ts";
import { asFailure, Failure, tolerate, usage } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { currentDirectory, dirname } from "../system/path.ts";
import { printable, someOf } from "../system/text.ts";
import { objectionsTo, voidedApprovals } from "./approvals.ts";
import { commandChanges, commandTarget } from "./install_command.ts";
import { type InstallRequest, type Plan, planChange } from "./plan.ts";
import type { Action, Change, Target } from "./target.ts";

export interface Outcome extends Pick<Plan, "repairs" | "ruleGaps" | "stateDir"> {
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

function todoFor(
  { adapter, path, todo: own }: Change,
  plan: Plan,
  { action, program }: InstallRequest,
): string | null {
  const changed = plan.before !== plan.after;
  const todo = changed ? voidedApprovals(adapter, path, plan, program) : [];
  const [left, leftRules] = [plan.left, plan.leftRules].map((all) => someOf([...new Set(all)]));
  if (left) todo.push(`Lines of your own still run cleat on ${left}.`);
  if (leftRules) todo.push(`Delete --rules from your own lines on ${leftRules} too.`);
  if (plan.ruleGaps) todo.push(`Not every rule arrives yet. ${plan.ruleGaps}.`);
  const commands = commandTarget({ adapter, path }).path;
  if (!own && changed && plan.after === undefined && commands !== path && exists(commands)) {
    todo.push(`The commands in ${commands} no longer run without it.`);
  }
  if (own) todo.push(...own());
  else if (action === "install") {
    const files = new Map([[path, plan.after ?? ""]]);
    const objections = objectionsTo(adapter, files, Deno.cwd(), program);
    todo.push(...objections.map(({ message, fix }) => `${message}. ${fix}.`));
    // A judge that reads approvals has already asked for those that are missing.
    const { afterInstall } = adapter.wiring;
    if (changed && afterInstall && !adapter.judge?.approvals) todo.push(afterInstall);
  }
  return printable(todo.join(" ")) || null;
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
    chosen.find((adapter) => tolerate(() => {}, () => user(adapter)) === project(adapter));
  if (shared) {
    throw new Failure("usage", `Here the project's file is your own, ${user(shared)}`, {
      fix: "Use --scope user",
    });
  }
  const cwd = scope === "project" ? currentDirectory() : Deno.cwd();
  return chosen.map((adapter) => ({ adapter, path: configPathOf(adapter, scope, cwd) }));
}

/** The folders that a change to the file writes in. */
export function foldersOf(target: Target): string[] {
  return [target, commandTarget(target)].flatMap((
    { path },
  ) => [dirname(path), dirname(targetOf(path))]);
}

/** One agent's broken file does not hold up the others. `failure` tells of all that failed. */
export async function applyWiring(
  targets: Target[],
  request: InstallRequest,
  dryRun: boolean,
): Promise<{ outcomes: Outcome[]; failure?: Failure }> {
  const { command } = request;
  const changes = targets.flatMap((target) =>
    command
      ? commandChanges(target, command, request)
      : { ...target, plan: () => planChange(target.adapter, target.path, request) }
  );
  const outcomes: Outcome[] = [];
  const failures: Failure[] = [];
  for (const change of changes) {
    const { adapter, path } = change;
    try {
      const plan = change.plan();
      const changed = plan.before !== plan.after;
      if (changed && !dryRun) writeConfig(path, plan.after);
      const todo = todoFor(change, plan, request);
      const diff = changed && dryRun ? await diffOf(path, plan) : null;
      const { repairs, ruleGaps, stateDir } = plan;
      const agent = adapter.name;
      outcomes.push({ agent, path, changed, todo, diff, repairs, ruleGaps, stateDir });
    } catch (error) {
      failures.push(asFailure(error));
    }
  }
  const message = failures.map((failure) => failure.message).join(". ");
  return { outcomes, failure: failures[0] && new Failure(failures[0].code, message) };
}
