import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "opencode",
  canFork: true,
  args: ({ token, fork, prompt, extra }) => [
    ...prompt === undefined ? [] : ["run"],
    ...extra,
    ...token ? [`--session=${token}`] : [],
    ...fork ? ["--fork"] : [],
    ...prompt === undefined ? [] : ["--", prompt],
  ],
};
