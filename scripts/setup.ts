import { parseArgs } from "node:util";
import { dirname } from "../lib/system/path.ts";
import { homeDir } from "../lib/system/platform.ts";
import { findProgram } from "../lib/system/shell.ts";
import { installInto } from "./lib/install.ts";
import { runTask, userPath } from "./lib/task.ts";

await runTask(async () => {
  const { values } = parseArgs({ args: Deno.args, options: { root: { type: "string" } } });
  const home = homeDir();
  const root = values.root ?? (home && `${home}/.local`);
  if (!root) throw new Error("Cannot find your home directory: give --root DIR");
  const launcher = await installInto(userPath(root));
  console.log(`Installed ${launcher}`);
  if (findProgram("cleat") !== launcher) console.log(`Add ${dirname(launcher)} to your PATH.`);
  console.log("Next: cleat install");
});
