import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "agent",
  hasCommonName: true,
  hidesHeadlessPrompt: true,
  canFork: false,
  args: ({ token, prompt, say, extra }) => [
    ...extra,
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : ["-p", "--", prompt],
    ...say === undefined ? [] : ["--", say],
  ],
};
