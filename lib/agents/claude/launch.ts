import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "claude",
  canFork: true,
  home: ["CLAUDE_CONFIG_DIR", /^(.*)\/projects\/[^/]+\/[^/]+$/],
  args: ({ token, fork, prompt, say, extra }) => [
    ...extra,
    ...token ? [`--resume=${token}`] : [],
    ...fork ? ["--fork-session"] : [],
    ...prompt === undefined ? [] : ["-p", "--", prompt],
    ...say === undefined ? [] : ["--", say],
  ],
};
