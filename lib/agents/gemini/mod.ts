import { isObject } from "../../base/schema.ts";
import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./dialect.ts";

export const gemini: Adapter = {
  ...dialect,
  name: "gemini",
  label: "Gemini CLI",
  // Copilot's Claude-like payloads have a timestamp too, and on its other events a transcript.
  recognises: (payload) =>
    "timestamp" in payload && "session_id" in payload && "transcript_path" in payload &&
    /^(Before|After|Session|PreCompress|Notification)/.test(String(payload.hook_event_name)),
  oneConversationPerProcess: true,
  wiring: {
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
    matchers: { PreCompress: "manual" },
    handler: (command) => ({ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS * 1000 }),
    grouped: true,
    passPid: true,
    disabledBy: ({ hooksConfig: config }) =>
      isObject(config) && config.enabled === false ? "hooksConfig.enabled" : undefined,
    afterInstall: "Gemini runs hooks only in folders that you have trusted.",
  },
  launch: {
    program: "gemini",
    canFork: false,
    args: ({ token, prompt, extra }) => [
      ...extra,
      ...token ? [`--resume=${token}`] : [],
      ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ],
  },
};
