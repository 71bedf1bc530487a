import { HOOK_TIMEOUT_SECONDS, type HooksWiring } from "../wiring.ts";

export const wiring: HooksWiring = {
  kind: "hooks",
  configDir: (env, home) => `${env("GEMINI_CLI_HOME") ?? home}/.gemini`,
  userFile: "settings.json",
  projectFile: ".gemini/settings.json",
  events: [
    "SessionStart",
    "BeforeAgent",
    "AfterTool",
    "Notification",
    "PreCompress",
    "AfterAgent",
    "SessionEnd",
  ],
  moments: {
    start: "SessionStart",
    prompt: "BeforeAgent",
    "before-tool": "BeforeTool",
    "after-tool": "AfterTool",
  },
  matchers: { PreCompress: "manual" },
  handler: (command) => ({ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS * 1000 }),
  grouped: true,
  readsOnlyLaunchDir: true,
  passPid: true,
  probesTerminal: ["SessionStart", "BeforeAgent", "SessionEnd"],
  afterInstall: "Gemini runs hooks only in folders that you have trusted.",
};
