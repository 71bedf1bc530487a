import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";
import { worktrees } from "./worktrees.ts";

export const wiring: HooksWiring = {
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
  moments: {
    start: "SessionStart",
    prompt: "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
  },
  newWindow: ["SessionStart", "SubagentStart"],
  sparesReads: {
    event: "PostToolUse",
    others: "^(?!Read$)",
    // Two slashes start at the root: the user's own skills lie outside the project.
    skills: { matcher: "Read", fields: { if: "Read(//**/SKILL.md)" } },
  },
  // The shell form, because Copilot and Cursor also run this file and drop `args`.
  handler: (command, event, shell) => ({
    type: "command",
    command,
    ...shell === "powershell" && { shell },
    timeout: worktrees.events.includes(event) ? 600 : HOOK_TIMEOUT_SECONDS,
  }),
  prefersGitBash: true,
  getsHereDocument: true,
  readsOnlyLaunchDir: true,
  grouped: true,
};
