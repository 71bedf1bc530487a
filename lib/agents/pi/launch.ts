import type { Launch } from "../adapter.ts";
import { refuseMoved } from "../common/resume.ts";

/** Even after `--`, pi takes an argument that starts with `@` for a file. */
function asMessage(text: string): string[] {
  return ["--", text.replace(/^@/, " @")];
}

export const launch: Launch = {
  program: "pi",
  canFork: true,
  checkResume: (request) => refuseMoved("pi", request),
  home: ["PI_CODING_AGENT_DIR", /^(.*)\/sessions\/--[^/]*--\/[^/]+$/],
  args: ({ token, fork, prompt, say, extra }) => [
    ...extra,
    // It knows no `--flag=value`, and takes the next word whatever that looks like.
    ...token ? [fork ? "--fork" : "--session", token] : [],
    ...prompt === undefined ? [] : ["--print", ...asMessage(prompt)],
    ...say === undefined ? [] : asMessage(say),
  ],
};
