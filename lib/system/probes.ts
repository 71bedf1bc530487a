// The programs that cleat asks about processes. One can be there and not work, as BusyBox's `ps`.
import { directoriesCommand, workingDirectories } from "./process_details.ts";
import { processListCommand, readProcessTable } from "./processes.ts";

export interface Probe {
  program: string;
  /** What a person installs to get one that works. */
  wanted: string;
  /** What cleat needs it for. */
  use: string;
  /** Tries it on this very process. */
  works(): boolean;
}

export function probes(): Probe[] {
  const isLinux = Deno.build.os === "linux";
  const [lister] = processListCommand();
  const [locator] = directoriesCommand() ?? [];
  const all: Probe[] = [{
    program: lister,
    wanted: isLinux ? "the ps of procps" : lister,
    use: "seeing which agents run, and for removing a workspace",
    works: () => readProcessTable(true) !== undefined,
  }, {
    program: locator,
    wanted: isLinux ? "GNU find" : locator,
    use: "seeing who is in a workspace before it is removed",
    works: () => workingDirectories([Deno.pid]) !== undefined,
  }];
  return all.filter(({ program }) => program);
}
