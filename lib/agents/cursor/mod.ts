import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./dialect.ts";

export const cursor: Adapter = {
  ...dialect,
  name: "cursor",
  label: "Cursor",
  recognises: (payload) => "cursor_version" in payload,
  alsoRuns: "claude",
  wiring: {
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
    handler: (command) => ({ command, timeout: HOOK_TIMEOUT_SECONDS }),
    grouped: false,
    required: { version: 1 },
    afterInstall: "Support for Cursor follows its documentation, and has not been run against it.",
  },
  launch: {
    program: "agent",
    hasCommonName: true,
    canFork: false,
    args: ({ token, prompt, extra }) => [
      ...extra,
      ...token ? [`--resume=${token}`] : [],
      ...prompt === undefined ? [] : ["-p", "--", prompt],
    ],
  },
};
