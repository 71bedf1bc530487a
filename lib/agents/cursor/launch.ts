import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "agent",
  isAgent: (command) => command.includes("cursor"),
  hidesPrompt: ({ prompt }) => prompt !== undefined,
  canFork: false,
  args: ({ token, prompt, say, extra }) => [
    ...extra,
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : ["-p", "--", prompt],
    ...say === undefined ? [] : ["--", say],
  ],
};
