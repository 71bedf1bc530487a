import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "gemini",
  needsSameDirectory: true,
  canFork: false,
  saysTooEarly: true,
  readsOnlyTrusted: true,
  home: ["GEMINI_CLI_HOME", /^(.*)\/\.gemini\/tmp\//],
  args: ({ token, prompt, say, extra }) => [
    ...extra,
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ...say === undefined ? [] : [`--prompt-interactive=${say}`],
  ],
};
