import type { Command } from "@stricli/core";
import type { Adapter } from "../../agents/adapter.ts";
import { adapters, requireAdapter } from "../../agents/registry.ts";
import { asFailure, Failure, usage } from "../../base/error.ts";
import { dirname, resolve } from "../../base/path.ts";
import { tryJson } from "../../base/schema.ts";
import { printable } from "../../base/text.ts";
import {
  configPathOf,
  isPresent,
  type Scope,
  targetOf,
  writeConfig,
} from "../../workflows/install/config_file.ts";
import type { InstallRequest, Plan } from "../../workflows/install/plan.ts";
import { choice, command } from "../command.ts";
import type { Context } from "../context.ts";
import { agentFlag } from "../parameters.ts";
import { thisProgram } from "../program.ts";
import { tilde } from "../words.ts";

type Action = InstallRequest["action"];

interface Flags {
  scope?: Scope;
  worktrees: boolean;
  dryRun: boolean;
}

interface Outcome {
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

function todoFor({ label, wiring }: Adapter, { after = "" }: Plan): string | null {
  const isIgnored = wiring.kind === "hooks" && wiring.strictJson && tryJson(after) === undefined;
  const repair =
    `${label} ignores this file until it is strict JSON, with no comment or byte-order mark.`;
  return [isIgnored && repair, wiring.afterInstall].filter(Boolean).join(" ") || null;
}

async function diffOf(path: string, { before = "", after = "" }: Plan): Promise<string> {
  const { createTwoFilesPatch } = await import("diff");
  return createTwoFilesPatch(path, path, before, after).replace(/^[^]*?(?=^--- )/m, "");
}

function describe(
  action: Action,
  dryRun: boolean,
  { agent, path, changed, todo, diff }: Outcome,
): string[] {
  const [done, planned, unchanged] = action === "install"
    ? ["wired in", "would change", "already wired in"]
    : ["removed from", "would change", "nothing to remove from"];
  return [
    printable(`${agent}: ${!changed ? unchanged : dryRun ? planned : done} ${tilde(path)}`),
    ...diff?.trimEnd().split(/\r?\n/).map((line) => line.split("\t").map(printable).join("\t")) ??
      [],
    ...todo ? [`  ${todo}`] : [],
  ];
}

async function change(
  context: Context,
  action: Action,
  flags: Flags,
  names: string[],
): Promise<void> {
  const { scope = "user", worktrees, dryRun } = flags;
  const chosen = chooseAgents(action, names);
  if (worktrees && !chosen.some((adapter) => adapter.worktrees)) {
    throw usage("--worktrees needs an agent with worktree hooks, such as claude");
  }
  if (worktrees && scope === "project" && action === "install") {
    throw usage(
      "--worktrees would break worktrees for a colleague without cleat: use --scope user",
    );
  }
  const paths = chosen.map((adapter) => configPathOf(adapter, scope, Deno.cwd()));
  const folders = paths.flatMap((path) => [dirname(path), dirname(targetOf(path))]);
  context.enter("install", { write: dryRun ? [] : folders });

  const { stateDir } = context.flags;
  // A project's file is shared, so it holds no path of this machine.
  const program = scope === "project"
    ? { words: ["cleat"], flags: [] }
    : { words: thisProgram(), flags: stateDir ? ["--state-dir", resolve(stateDir)] : [] };
  const { planChange } = await import("../../workflows/install/plan.ts");
  const outcomes: Outcome[] = [];
  const failures: Failure[] = [];
  for (const [i, adapter] of chosen.entries()) {
    const path = paths[i];
    try {
      const plan = planChange(adapter, path, { action, program, worktrees });
      const changed = plan.before !== plan.after;
      if (changed && !dryRun) writeConfig(path, plan.after);
      const todo = changed && action === "install" ? todoFor(adapter, plan) : null;
      const diff = changed && dryRun ? await diffOf(path, plan) : null;
      outcomes.push({ agent: adapter.name, path, changed, todo, diff });
    } catch (error) {
      // One agent's broken file does not hold up the others.
      failures.push(asFailure(error));
    }
  }
  if (!failures.length || !context.flags.json) {
    context.result(
      outcomes,
      () => outcomes.flatMap((outcome) => describe(action, dryRun, outcome)),
    );
  }
  if (failures.length) {
    throw new Failure(
      failures[0].code,
      failures.map((f) => f.message).join(". "),
    );
  }
}

function declare(
  action: Action,
  brief: string,
  details: string,
  worktrees: string,
): Command<Context> {
  return command<Flags, string[]>({
    brief,
    details,
    examples: [`cleat ${action}`, `cleat ${action} claude --scope project --dry-run`],
    args: [{
      ...agentFlag,
      placeholder: "agent",
      brief: adapters.map(({ name }) => name).join(", "),
    }],
    variadic: true,
    flags: {
      scope: choice(["user", "project"], "Your own settings (the default), or this repository's"),
      worktrees: { brief: worktrees },
      dryRun: { brief: "Show the diff, and change nothing" },
    },
    run: (context, flags, ...names) => change(context, action, flags, names),
  });
}

export const install = declare(
  "install",
  "Wire cleat into your agents' hooks",
  "With no agent named, it wires those that it finds. The rest of each file stays as it is.",
  "Also let cleat make and remove Claude Code's worktrees",
);

export const uninstall = declare(
  "uninstall",
  "Take cleat out of your agents' hooks",
  "Removes only the entries that `cleat install` wrote.",
  "Remove only the worktree hooks",
);
