import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";
import { QUESTION_TOOL } from "./protocol.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
  configDir: (env, home) => env("CODEX_HOME") ?? `${home}/.codex`,
  userFile: "hooks.json",
  projectFile: ".codex/hooks.json",
  events: [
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
  ],
  moments: {
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
  },
  newWindow: ["SessionStart"],
  matchers: { PreToolUse: QUESTION_TOOL },
  handler: (command, event) => ({
    type: "command",
    command,
    // Three seconds is the most that Codex allows these two.
    timeout: event === "SessionEnd" || event === "Interrupt" ? 3 : HOOK_TIMEOUT_SECONDS,
  }),
  commandFields: ["command", "commandWindows"],
  readsMainCheckout: true,
  windowsField: "commandWindows",
  grouped: true,
  passPid: true,
};
