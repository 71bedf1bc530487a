import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
  // CURSOR_CONFIG_DIR does not move the hooks.
  configDir: (_env, home) => `${home}/.cursor`,
  userFile: "hooks.json",
  projectFile: ".cursor/hooks.json",
  events: [
    "sessionStart",
    "beforeSubmitPrompt",
    "postToolUse",
    "preCompact",
    "stop",
    "sessionEnd",
  ],
  moments: {
    start: "sessionStart",
    prompt: "beforeSubmitPrompt",
    "before-tool": "preToolUse",
    "after-tool": "postToolUse",
  },
  handler: (command) => ({ command, timeout: HOOK_TIMEOUT_SECONDS }),
  getsHereDocument: true,
  pipesInPowerShell: true,
  grouped: false,
  required: { version: 1 },
  afterInstall: "Support for Cursor follows its documentation, and has not been run against it.",
};
