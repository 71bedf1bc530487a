import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "gemini",
  needsSameDirectory: true,
  canFork: false,
  saysTooEarly: true,
  home: ["GEMINI_CLI_HOME", /^(.*)\/\.gemini\/tmp\//],
  args: ({ token, prompt, say, extra, readable }) => [
    ...extra,
    // It splits the value at commas, and does not start if a folder is missing.
    ...readable && !readable.includes(",") ? [`--include-directories=${readable}`] : [],
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ...say === undefined ? [] : [`--prompt-interactive=${say}`],
  ],
};
