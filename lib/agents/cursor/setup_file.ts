import { quote } from "../../system/shell.ts";
import type { SetupFile } from "../adapter.ts";

export const setupFile: SetupFile = {
  path: ".cursor/worktrees.json",
  variables: { ROOT_WORKTREE_PATH: "$CLEAT_ROOT" },
  read(settings) {
    const given = settings["setup-worktree-unix"] ?? settings["setup-worktree"];
    // A text is the path of a script, and each command of a list starts afresh at the top.
    if (typeof given === "string") return { setup: given && quote("posix", `.cursor/${given}`) };
    const apart = (line: unknown) =>
      /^[\w $/.:=@"-]*$/.test(`${line}`) && !/^(cd|export) /.test(`${line}`)
        ? line
        : `sh -c ${quote("posix", `${line}`)}`;
    return { setup: Array.isArray(given) && given.map(apart).join(" && ") };
  },
};
