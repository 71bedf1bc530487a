import { isInside } from "../../base/path.ts";
import { commandLine } from "../../base/shell.ts";
import { forgetName, listNames } from "../../names/bind.ts";
import type { Repository } from "../../workspaces/git/repository.ts";
import { directoryOf } from "../history/lookup.ts";

/** Frees the names whose conversations began in a workspace that has been merged. */
export async function freeNames({ stateDir, main, note }: Repository, path: string): Promise<void> {
  for (const record of listNames(stateDir, main, ({ message }) => note(message))) {
    if (!isInside(directoryOf(stateDir, record), path)) continue;
    const { name, agent, token } = record;
    await forgetName(stateDir, record);
    const words = [
      "cleat",
      "name",
      "bind",
      name,
      `--agent=${agent}`,
      `--provider-session=${token}`,
    ];
    note(`The name ${name} is free again. To keep it: ${commandLine("posix", words)}`);
  }
}
