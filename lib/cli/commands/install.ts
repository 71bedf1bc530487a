import { describeUnread, dropMailOf } from "../../conversations/messages/unread.ts";
import { adapters } from "../../agents/all.ts";
import type { Scope } from "../../agents/config_file.ts";
import { type Moment, MOMENTS, type UserCommand } from "../../agents/wiring.ts";
import type { Outcome } from "../../install/install.ts";
import type { Action, InstallRequest } from "../../install/plan.ts";
import { usage } from "../../system/error.ts";
import { resolve } from "../../system/path.ts";
import { printable, printableWithTabs } from "../../system/text.ts";
import { choice, choices, command, type Declared, forScripts } from "../command.ts";
import type { Context } from "../context.ts";
import { agentFlag } from "../parameters.ts";
import { thisProgram } from "../program.ts";
import { RIGHT_FLAGS, type RightFlags, rightsOf } from "../rights.ts";
import { tilde } from "../words.ts";

interface Flags extends RightFlags {
  scope?: Scope;
  worktrees: boolean;
  rules: boolean;
  messages: boolean;
  collisions?: boolean;
  noCollisions?: boolean;
  dryRun: boolean;
  check: boolean;
  on?: string[];
}

function describe(
  action: Action,
  dryRun: boolean,
  { agent, path, changed, todo, diff, choices = [], repairs = [], editedLines = [] }: Outcome,
  only: string[],
): string[] {
  const [done, planned, unchanged] = action === "install"
    ? ["wired in", "would change", "already wired in"]
    : [
      only.length ? `removed ${only.join(" and ")} from` : "removed from",
      "would change",
      "nothing to remove from",
    ];
  return [
    printable(`${agent}: ${!changed ? unchanged : dryRun ? planned : done} ${tilde(path)}`),
    ...diff?.trimEnd().split(/\r?\n/).map(printableWithTabs) ??
      [],
    ...choices.length ? [printable(`  ${dryRun ? "Would set" : "Set"} ${choices.join(", ")}`)] : [],
    ...repairs.map((repair) => printable(`  ${dryRun ? "Would repair" : "Repaired"} ${repair}`)),
    ...todo ? [`  ${todo}`] : [],
    ...editedLines.map((line) => printable(`  ${line}`)),
  ];
}

function leftBehind(scope: Scope, outcomes: Outcome[], usual: string): string[] {
  const dirs = new Set(outcomes.filter((o) => o.changed).map(({ stateDir }) => stateDir ?? usual));
  return [
    "",
    "These stay, and may hold work:",
    ...[...dirs].map((stateDir) => printable(`  The state dir, ${tilde(stateDir)}`)),
    "  Beside each repository, its workspaces and their trash in <checkout>.cleat",
    "  In each repository, the branches cleat/*, the refs refs/cleat/*, .git/cleat and .git/cleat-trash",
    ...scope === "user"
      ? ["Other repositories stay wired if you ran `cleat install --scope project` in them."]
      : [],
  ];
}

async function rulesHint(
  outcomes: Outcome[],
  { self, isShared }: InstallRequest,
): Promise<string | undefined> {
  const { unseenRules } = await import("../../install/rules.ts");
  const advice = unseenRules(outcomes.map(({ agent }) => agent), Deno.cwd(), self, isShared);
  return advice && `${advice.message}. ${advice.fix}.`;
}

async function userCommand(
  context: Context,
  action: Action,
  flags: Flags,
): Promise<UserCommand | undefined> {
  const { trailing: words = [], flags: { stateDir } } = context;
  const isShared = flags.scope === "project";
  const rights = rightsOf(flags);
  if (!flags.on && !words.length && !rights.length) return undefined;
  if (action === "install" && (!flags.on || !words[0])) {
    throw usage("Give both --on and, after --, a command");
  }
  if (flags.rules || flags.messages || flags.worktrees || flags.collisions || flags.noCollisions) {
    throw usage("--on wires your command alone. Give the other flags in a run of their own");
  }
  const { checkWords } = await import("../../install/user_command.ts");
  if (action === "install") checkWords(words, isShared, rights);
  return {
    moments: [...new Set(flags.on?.flat() ?? MOMENTS)] as Moment[],
    words,
    rights,
    program: isShared ? ["cleat"] : thisProgram(),
    stateDir: stateDir && !isShared ? resolve(stateDir) : undefined,
  };
}

async function change(
  context: Context,
  action: Action,
  flags: Flags,
  names: string[],
): Promise<void> {
  const { scope = "user", worktrees, rules, messages, check } = flags;
  if (messages && scope === "project" && action === "install") {
    throw usage("--messages is each user's own choice, so it needs --scope user");
  }
  const only = [...rules ? ["--rules"] : [], ...messages ? ["--messages"] : []];
  const dryRun = flags.dryRun || check;
  const { applyWiring, chooseTargets, foldersOf } = await import(
    "../../install/install.ts"
  );
  const command = await userCommand(context, action, flags);
  const targets = chooseTargets(names, { action, scope, worktrees });
  const stateDir = context.enter("install", { write: dryRun ? [] : targets.flatMap(foldersOf) });
  if (scope === "project" && context.flags.stateDir && action === "install") {
    context.note(
      "A project's file holds no path of this machine, so --state-dir is left out of it",
    );
  }
  const isShared = scope === "project";
  const request = {
    action,
    self: thisProgram(),
    isShared,
    stateDir: context.flags.stateDir && !isShared ? resolve(context.flags.stateDir) : undefined,
    worktrees,
    rules,
    messages,
    collisions: flags.noCollisions ? false : flags.collisions || undefined,
    command,
  };
  const { outcomes, failure } = await applyWiring(targets, request, dryRun);
  if (action === "uninstall" && !dryRun && !command && (messages || !(rules || worktrees))) {
    const unwired = outcomes.filter(({ changed }) => changed && !isShared);
    for (const { agent } of unwired) {
      const count = await dropMailOf(stateDir, agent);
      if (count) context.note(describeUnread(count, agent));
    }
  }
  const hint = action === "install" && !rules && !command && await rulesHint(outcomes, request);
  const hasChanged = outcomes.some(({ changed }) => changed);
  if (check && hasChanged) context.process.exitCode = 1;
  if (!failure || !context.flags.json) {
    if (context.flags.json) {
      outcomes.flatMap(({ agent, repairs = [], editedLines = [] }) =>
        [...repairs, ...editedLines].map((line) => `${agent}: ${line}`)
      )
        .concat(hint || []).forEach(context.note);
    }
    context.result(
      outcomes.map(({ agent, path, changed, todo, diff }) => ({
        agent,
        path,
        changed,
        todo,
        diff,
      })),
      () => [
        ...outcomes.flatMap((outcome) => describe(action, dryRun, outcome, only)),
        ...action === "install" && rules && !dryRun && outcomes.length &&
            !outcomes.some(({ blocksRules }) => blocksRules)
          ? ["", "These agents now get each project's rules. `cleat rules` lists them."]
          : [],
        ...action === "install" && messages && !dryRun && hasChanged
          ? ["", "`cleat tell` reaches the agents that you start from now on."]
          : [],
        ...action === "uninstall" && !worktrees && !only.length && !command && hasChanged
          ? leftBehind(scope, outcomes, stateDir)
          : [],
        ...hint ? ["", printable(hint)] : [],
      ],
    );
  }
  if (failure) throw failure;
}

function declare(
  action: Action,
  brief: string,
  details: string,
  own: Partial<
    Record<"rules" | "messages" | "collisions" | "noCollisions" | "worktrees", { brief: string }>
  >,
): Declared {
  return command<Flags, string[]>({
    brief,
    details,
    examples: [
      `cleat ${action}`,
      `cleat ${action} --rules --messages`,
      `cleat ${action} claude --scope project --dry-run`,
      `cleat ${action} --on before-tool,after-tool -- /home/dev/hook.ts`,
    ],
    trailing: true,
    usage: ["[<agent>...] [flags]", "[<agent>...] --on EVENT[,EVENT...] [flags] -- CMD..."],
    args: [{
      ...agentFlag,
      placeholder: "agent",
      brief: adapters.map(({ name }) => name).join(", "),
    }],
    variadic: true,
    flags: {
      scope: choice(
        ["user", "project"],
        "Change your own settings (the default), or this repository's",
      ),
      ...own as Required<typeof own>,
      on: {
        ...choices([...MOMENTS], `The events for a hook of your own: ${MOMENTS.join(", ")}`),
        placeholder: "EVENT",
        repeats: true,
      },
      ...RIGHT_FLAGS,
      dryRun: { brief: "Show the diff, and change nothing" },
      check: forScripts({
        brief: "For `install` and `uninstall`: change nothing, and exit 1 if a file would change",
      }),
    },
    run: (context, flags, ...names) => change(context, action, flags, names),
  });
}

export const install = declare(
  "install",
  "Add cleat to your agents' hooks",
  "This is called wiring an agent. With no agent named, it wires all that it finds. The rest of each settings file stays as it is. --rules, --messages and --worktrees stay on until you give the same flag to `cleat uninstall`.\n\nWith --on, it wires only the command after --, as a hook of your own.",
  {
    rules: { brief: "Also send each project's rules to the agents that do not load them" },
    messages: { brief: "Also let `cleat tell` send messages to the agents" },
    collisions: { brief: "Undo an earlier --no-collisions" },
    noCollisions: { brief: "Do not tell an agent that another has just edited its file" },
    worktrees: { brief: "Also let cleat make and remove Claude Code's worktrees" },
  },
);

export const uninstall = declare(
  "uninstall",
  "Take cleat out of your agents' hooks",
  "It removes only what `cleat install` has written. A hook of your own stays, unless you name it after --, or its event with --on.",
  {
    rules: { brief: "Only stop sending rules" },
    messages: { brief: "Only turn messages off" },
    worktrees: { brief: "Only stop making Claude Code's worktrees" },
  },
);
