import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "opencode",
  canFork: true,
  isShared: (command) => /opencode\S* (serve|web|acp)( |$)/.test(command),
  args: ({ token, fork, prompt, extra }) => [
    ...prompt === undefined ? [] : ["run"],
    ...extra,
    ...token ? [`--session=${token}`] : [],
    ...fork ? ["--fork"] : [],
    ...prompt === undefined ? [] : ["--", prompt],
  ],
};
