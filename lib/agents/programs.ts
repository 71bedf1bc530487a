// Which client a process is, by its command line.
import { basename, isInside, realPath, resolve } from "../system/path.ts";
import { argumentsOf, workingDirectories } from "../system/process_details.ts";
import type { ProcessTable, RunningProcess } from "../system/processes.ts";
import type { Adapter } from "./adapter.ts";
import { adapters } from "./all.ts";

const RUNTIMES = /^(node|nodejs|bun|deno|(ba|da|z)?sh)$/;

/** A process, with what it is and where it works. */
export interface ProcessInside extends RunningProcess {
  /** Its program, or the script that this runs. */
  program: string;
  agent?: string;
}

function programIn([first, ...rest]: string[]): string {
  const nameOf = (path: string) => basename(path).replace(/\.(exe|[cm]?js)$/, "");
  const script = RUNTIMES.test(nameOf(first)) && !rest.includes("-c") &&
    rest.find((word) => !word.startsWith("-"));
  return nameOf(script || first);
}

function identify(process: RunningProcess): { args: string[]; program: string; adapter?: Adapter } {
  const { command } = process;
  const args = argumentsOf(process);
  const program = programIn(args);
  const adapter = adapters.find(({ launch }) =>
    program === launch.program && (launch.isAgent?.(command) ?? true) &&
    !launch.isServer?.(command)
  );
  return { args, program, adapter };
}

export function agentsRunning(table: ProcessTable): ProcessInside[] {
  return [...table.values()].filter(({ command }) =>
    adapters.some(({ name }) => command.includes(name))
  ).flatMap((process) => {
    const { program, adapter } = identify(process);
    return adapter ? { ...process, program, agent: adapter.name } : [];
  });
}

/** The processes that work in `path`: by their directory, or by the one that an agent was told to use. */
export function processesIn(
  path: string,
  table: ProcessTable,
  directories = workingDirectories(table.keys()),
): ProcessInside[] {
  return [...directories ?? []].flatMap(([pid, directory]) => {
    const process = table.get(pid);
    if (!process) return [];
    const { command } = process;
    const mayLookElsewhere = adapters.some(({ launch }) =>
      launch.directoryIn && command.includes(launch.program)
    );
    if (!isInside(directory, path) && !mayLookElsewhere) return [];
    const { args, program, adapter } = identify(process);
    const told = adapter?.launch.directoryIn?.(args);
    const places = told ? [directory, realPath(resolve(directory, told))] : [directory];
    return places.some((place) => isInside(place, path))
      ? { ...process, program, agent: adapter?.name }
      : [];
  });
}

/** Whether the process serves conversations that others have started. */
export function isShared({ command }: RunningProcess): boolean {
  return adapters.some(({ launch }) =>
    command.includes(launch.program) && launch.isShared?.(command)
  );
}
