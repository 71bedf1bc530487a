import type { Launch } from "../adapter.ts";

export const launch: Launch = {
  program: "opencode",
  canFork: true,
  isShared: (command) => /opencode\S* (serve|web|acp)( |$)/.test(command),
  args: ({ token, fork, prompt, say, extra }) => [
    ...prompt === undefined ? [] : ["run"],
    ...extra,
    ...token ? [`--session=${token}`] : [],
    ...fork ? ["--fork"] : [],
    ...prompt === undefined ? [] : ["--", prompt],
    // Beside --session only the small interface sends --prompt. For a resume the plugin does.
    ...say !== undefined && fork ? ["--mini"] : [],
    ...say !== undefined && (fork || !token) ? [`--prompt=${say}`] : [],
  ],
  env: ({ token, fork, say }): Record<string, string> =>
    say !== undefined && token && !fork
      ? { CLEAT_SAY: JSON.stringify({ id: token, text: say }) }
      : {},
};
