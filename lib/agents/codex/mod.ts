import { type Adapter, HOOK_TIMEOUT_SECONDS } from "../adapter.ts";
import { dialect } from "./dialect.ts";

export const codex: Adapter = {
  ...dialect,
  name: "codex",
  label: "Codex",
  recognises: ({ turn_id: turn, transcript_path: transcript }) =>
    turn !== undefined || transcript === null || /[\\/]rollout-[^\\/]*$/.test(String(transcript)),
  wiring: {
    kind: "hooks",
    configDir: (env, home) => env("CODEX_HOME") ?? `${home}/.codex`,
    userFile: "hooks.json",
    projectFile: ".codex/hooks.json",
    events: [
      "SessionStart",
      "UserPromptSubmit",
      "PostToolUse",
      "PermissionRequest",
      "PostCompact",
      "SubagentStop",
      "Stop",
      "Interrupt",
      "SessionEnd",
    ],
    handler: (command, event) => ({
      type: "command",
      command,
      // Three seconds is the most that Codex allows an end.
      timeout: event === "SessionEnd" ? 3 : HOOK_TIMEOUT_SECONDS,
    }),
    grouped: true,
    strictJson: true,
    approvalsFile: "config.toml",
    afterInstall: "Start `codex` and approve the new hooks. Until then it skips them.",
  },
  launch: {
    program: "codex",
    canFork: true,
    shellVariable: "CODEX_SESSION_ID",
    args({ token, fork, prompt, extra }) {
      const verb = token ? [fork ? "fork" : "resume"] : [];
      const target = token ? [token] : [];
      if (prompt !== undefined) return ["exec", ...extra, ...verb, "--", ...target, prompt];
      // The daemon's hooks would not see this launch's environment.
      const own = extra.includes("--no-daemon") ? [] : ["--no-daemon"];
      return [...verb, ...own, ...extra, ...token ? ["--", token] : []];
    },
  },
};
