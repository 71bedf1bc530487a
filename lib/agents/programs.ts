// Which client a process is, by its command line.
import { basename } from "../base/path.ts";
import type { RunningProcess } from "../base/processes.ts";
import { adapters } from "./registry.ts";

const RUNTIMES = /^(node|nodejs|bun|deno|(ba|da|z)?sh)$/;

/** The program of a command line, or the script that it runs. */
export function programIn(command: string): string {
  const nameOf = (path = "") => basename(path).replace(/\.(exe|[cm]?js)$/, "");
  const [first, ...rest] = command.split(" ");
  return RUNTIMES.test(nameOf(first)) && !rest.includes("-c")
    ? nameOf(rest.find((word) => !word.startsWith("-")))
    : nameOf(first);
}

export function agentOf({ command }: RunningProcess): string | undefined {
  const program = programIn(command);
  return adapters.find(({ name, launch }) =>
    !launch.isServer?.(command) &&
    program === launch.program && (!launch.hasCommonName || command.includes(name))
  )?.name;
}

/** Whether the process serves conversations that others have started. */
export function isShared({ command }: RunningProcess): boolean {
  return adapters.some(({ launch }) =>
    command.includes(launch.program) && launch.isShared?.(command)
  );
}
