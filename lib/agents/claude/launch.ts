import type { Launch } from "../adapter.ts";

/** Claude Code's rules know `C:/Users` as `/c/Users`. */
function asInRules(path: string): string {
  return path.replace(/^([a-z]):/i, (_, drive) => `/${drive.toLowerCase()}`);
}

export const launch: Launch = {
  program: "claude",
  canFork: true,
  home: ["CLAUDE_CONFIG_DIR", /^(.*)\/projects\/[^/]+\/[^/]+$/],
  args: ({ token, fork, prompt, say, extra, readable }) => [
    ...extra,
    // --add-dir would open a dialog.
    ...readable ? [`--allowedTools=Read(/${asInRules(readable)}/**)`] : [],
    ...token ? [`--resume=${token}`] : [],
    ...fork ? ["--fork-session"] : [],
    ...prompt === undefined ? [] : ["-p", "--", prompt],
    ...say === undefined ? [] : ["--", say],
  ],
};
