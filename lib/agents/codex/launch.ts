import type { Launch } from "../adapter.ts";
import { servesMany } from "./protocol.ts";
import { writableFlags } from "./sandbox.ts";

function directoryIn(args: string[]): string | undefined {
  return args.join("\0").match(/\0(?:--cd[=\0]|-C[=\0]?)([^\0]+)/)?.[1];
}

export const launch: Launch = {
  program: "codex",
  canFork: true,
  leavesScreen: true,
  needsGitFolders: true,
  isServer: (command) => / app-server( |$)/.test(command) && command.includes("daemon"),
  isShared: servesMany,
  directoryIn,
  home: ["CODEX_HOME", /^(.*)\/sessions\/\d{4}\//],
  args({ token, fork, prompt, say, extra: given, movedTo, writable }) {
    // It would go back to the directory that it has on record.
    const move = movedTo && !directoryIn(["", ...given]) ? [`--cd=${movedTo}`] : [];
    const extra = [...move, ...writable ? writableFlags(writable, given) : [], ...given];
    const verb = token ? [fork ? "fork" : "resume"] : [];
    const target = token ? [token] : [];
    if (prompt !== undefined) return ["exec", ...extra, ...verb, "--", ...target, prompt];
    // The daemon's hooks would not see this launch's environment.
    const own = extra.includes("--no-daemon") ? [] : ["--no-daemon"];
    const words = [...target, ...say === undefined ? [] : [say]];
    return [...verb, ...own, ...extra, ...words.length ? ["--", ...words] : []];
  },
};
