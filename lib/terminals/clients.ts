// The clients of a multiplexer that does not tell their pids.
import { readProcessTable } from "../system/processes.ts";

export interface Session {
  /** The server's pid. */
  pid: number;
  /** What a client's command line may call the session. */
  names: string[];
  server: RegExp;
  client: RegExp;
}

/** Those that started the server or name its session, or all of them if there is no other server. */
export function clientsOf({ pid, names, server, client }: Session): number[] {
  const table = readProcessTable(true);
  const all = [...table?.values() ?? []];
  const isOnly = all.filter(({ command }) => server.test(command)).length === 1;
  return all.filter(({ command }) => client.test(command) && !server.test(command))
    .filter((each) =>
      isOnly || each.pid === table!.get(pid)?.parent ||
      names.some((name) => `${each.command} `.includes(` ${name} `))
    )
    .map((each) => each.pid);
}
