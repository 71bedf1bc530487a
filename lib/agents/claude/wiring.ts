import { commandLine, findProgram, type Shell, shellOf } from "../../system/shell.ts";
import { asOneCommand, hookWords, neverFailing, stateDirFlag } from "../common/hook_line.ts";
import { hooksFileWiring, inGroup, type Slot } from "../common/hooks_file.ts";
import { WAKE_UP } from "../protocol.ts";
import { type HookOptions, onlyFromTheRoot } from "../wiring.ts";
import { worktrees } from "./worktrees.ts";

// PreToolUse would double the cost of each tool call and tell nothing new.
const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PostToolUse",
  "PostToolUseFailure",
  "PermissionRequest",
  "Notification",
  "Stop",
  "StopFailure",
  "Interrupt",
  "SubagentStart",
  "SubagentStop",
  "SessionEnd",
];

const RING = "FileChanged";

/** With `asyncRewake`, exit status 2 starts a turn. The other two are what the model and the person read. */
const BELL_SLOTS: Slot[] = [{ event: "CwdChanged" }, {
  event: RING,
  fields: { asyncRewake: true, rewakeMessage: "cleat:", rewakeSummary: WAKE_UP },
}];

// Two slashes start at the root: the user's own skills lie outside the project.
const SKILL_READS = "Read(//**/SKILL.md)";

/** Only `--rules` needs a hook on every read. Other agents also run a shared file. */
function slotsOn(event: string, { rules }: HookOptions, isShared: boolean): Slot[] {
  if (event !== "PostToolUse" || rules || isShared) return [{ event }];
  return [{ event, matcher: "^(?!Read$)" }, {
    event,
    matcher: "Read",
    fields: { if: SKILL_READS },
  }];
}

function plainLine(options: HookOptions, shell: Shell): string {
  return neverFailing(shell, commandLine(shell, hookWords(options, "claude")));
}

/** Only output wakes the agent, so that a cleat which fails or is missing never does. */
function ringLine(options: HookOptions, shell: Shell): string {
  const call = commandLine(shell, hookWords(options, "claude"));
  return shell === "posix"
    ? `${call} 2>/dev/null | grep . >&2 && exit 2; exit 0`
    : `try { ${call} | ForEach-Object { [Console]::Error.WriteLine($_); exit 2 } } catch {}; exit 0`;
}

/** A worktree hook's failure must reach the agent. */
function worktreeLine(options: HookOptions, shell: Shell): string {
  return commandLine(shell, [...options.program, "workspace", "hook", ...stateDirFlag(options)]);
}

export const wiring = hooksFileWiring({
  agent: "claude",
  configDir: (env, home) => env("CLAUDE_CONFIG_DIR") ?? `${home}/.claude`,
  userFile: "settings.json",
  projectFile: ".claude/settings.json",
  events: EVENTS,
  moments: {
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
    stop: "Stop",
  },
  failedTool: "PostToolUseFailure",
  newWindow: ["SessionStart", "SubagentStart"],
  findsProjectFile: onlyFromTheRoot,
  slots: (options, isShared) =>
    [...EVENTS, ...options.worktrees ? worktrees.events : []]
      .flatMap((event) => slotsOn(event, options, isShared)).concat(
        options.messages ? BELL_SLOTS : [],
      ),
  purposeOf: (fields) => fields.if === SKILL_READS ? "the reads of skills" : undefined,
  // Cursor also runs this file, and appends the payload as a here-document.
  hookLine: (options, event, shell) =>
    worktrees.events.includes(event)
      ? worktreeLine(options, shell)
      : asOneCommand(shell, (event === RING ? ringLine : plainLine)(options, shell)),
  oldHookLine: (options, _event, shell) => plainLine(options, shell),
  sharedLine: (options, event) =>
    worktrees.events.includes(event) ? worktreeLine(options, "posix") : undefined,
  wrapCommand: asOneCommand,
  // On Windows it runs commands in Git's bash, if that is there.
  shell: () => findProgram("git") ? "posix" : shellOf(),
  // The shell form, because Copilot and Cursor also run this file and drop `args`.
  handler: (command, event, shell, seconds) => ({
    type: "command",
    command,
    ...shell === "powershell" && { shell },
    timeout: worktrees.events.includes(event) ? 600 : seconds,
  }),
  listItem: inGroup,
});
