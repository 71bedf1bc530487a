import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "claude",
  canFork: true,
  home: ["CLAUDE_CONFIG_DIR", /^(.*)\/projects\/[^/]+\/[^/]+$/],
  args: ({ token, fork, prompt, say, extra, readable }) => [
    ...extra,
    // --add-dir would open a dialog.
    ...readable ? [`--allowedTools=Read(/${readable}/**)`] : [],
    ...token ? [`--resume=${token}`] : [],
    ...fork ? ["--fork-session"] : [],
    ...prompt === undefined ? [] : ["-p", "--", prompt],
    ...say === undefined ? [] : ["--", say],
  ],
};
