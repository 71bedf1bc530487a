import { tryJson } from "../../system/schema.ts";
import type { Launch } from "../adapter.ts";
import { objectOf } from "../common/client_files.ts";
import { refuseMoved } from "../common/resume.ts";

/** The user's own permissions, and the folder. The last rule that matches counts. */
function allowing(folder: string, given = ""): string {
  const permissions = objectOf(tryJson(given));
  const { external_directory: own } = permissions;
  const rules = typeof own === "string" ? { "*": own } : objectOf(own);
  return JSON.stringify({
    ...permissions,
    external_directory: { ...rules, [`${folder}/*`]: "allow" },
  });
}

export const launch: Launch = {
  program: "opencode",
  checkResume: (request) => refuseMoved("opencode", request),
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
  env: ({ token, fork, say, readable }, inherited) => ({
    ...say !== undefined && token && !fork &&
      { CLEAT_SAY: JSON.stringify({ id: token, text: say }) },
    ...readable && { OPENCODE_PERMISSION: allowing(readable, inherited("OPENCODE_PERMISSION")) },
  }),
};
