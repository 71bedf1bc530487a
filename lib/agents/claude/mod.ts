import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./events.ts";

export const claude: Adapter = {
  ...dialect,
  name: "claude",
  label: "Claude Code",
  recognises: (payload) => "hook_event_name" in payload,
  oneConversationPerProcess: true,
  wiring: {
    kind: "hooks",
    configDir: (env, home) => env("CLAUDE_CONFIG_DIR") ?? `${home}/.claude`,
    userFile: "settings.json",
    projectFile: ".claude/settings.json",
    // PreToolUse would double the cost of each tool call and tell nothing new.
    events: [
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
    ],
    worktreeEvents: ["WorktreeCreate", "WorktreeRemove"],
    // The shell form, because Copilot and Cursor also run this file and drop `args`.
    handler: (command, event) => ({
      type: "command",
      command,
      timeout: event.startsWith("Worktree") ? 600 : HOOK_TIMEOUT_SECONDS,
    }),
    shell: "posix",
    grouped: true,
    disabledBy: (settings) => settings.disableAllHooks === true ? "disableAllHooks" : undefined,
  },
  launch: {
    program: "claude",
    canFork: true,
    args: ({ token, fork, prompt, extra }) => [
      ...extra,
      ...token ? [`--resume=${token}`] : [],
      ...fork ? ["--fork-session"] : [],
      ...prompt === undefined ? [] : ["-p", "--", prompt],
    ],
  },
};
