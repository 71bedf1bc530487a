import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "copilot",
  canFork: false,
  home: ["COPILOT_HOME", /^(.*)\/session-state\//],
  args: ({ token, prompt, say, extra, readable }) => [
    ...extra,
    ...readable ? [`--add-dir=${readable}`] : [],
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ...say === undefined ? [] : [`--interactive=${say}`],
  ],
};
