import { projectOf } from "../../git/checkout.ts";
import { commandLine } from "../../system/shell.ts";
import { hookWords, neverFailing, withPid } from "../common/hook_line.ts";
import { hooksFileWiring, inGroup } from "../common/hooks_file.ts";
import { QUESTION_TOOL } from "./protocol.ts";

const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PermissionRequest",
  "PostCompact",
  "SubagentStop",
  "Stop",
  "Interrupt",
  "SessionEnd",
];

export const wiring = hooksFileWiring({
  agent: "codex",
  configDir: (env, home) => env("CODEX_HOME") ?? `${home}/.codex`,
  userFile: "hooks.json",
  projectFile: ".codex/hooks.json",
  events: EVENTS,
  moments: {
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
    stop: "Stop",
  },
  newWindow: ["SessionStart"],
  // In a worktree it reads the main checkout's file.
  checkoutFor: projectOf,
  matchers: { PreToolUse: QUESTION_TOOL },
  hookLine: (options, _event, shell) =>
    neverFailing(shell, withPid(shell, commandLine(shell, hookWords(options, "codex")))),
  oldHookLine: (options, _event, shell) =>
    neverFailing(shell, commandLine(shell, hookWords(options, "codex"))),
  handler: (command, event, _shell, seconds) => ({
    type: "command",
    command,
    // Three seconds is the most that Codex allows these two.
    timeout: event === "SessionEnd" || event === "Interrupt" ? 3 : seconds,
  }),
  listItem: inGroup,
  commandFields: ["command", "commandWindows"],
  windowsField: "commandWindows",
});
