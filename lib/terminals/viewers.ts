// Finds the terminals in which a person sees this process, through any multiplexers in between.
import { unlessBug } from "../system/error.ts";
import { processEnv } from "../system/platform.ts";
import { variablesOf } from "../system/process_details.ts";
import { programCalled } from "./app.ts";
import { occupantOf, paneOf } from "./find.ts";
import type { Pane } from "./terminal.ts";
import { clientsOf as tmuxClientsOf } from "./tmux.ts";

export interface Viewer {
  /** The device of a multiplexer's client. Without one, this process's own output gets there. */
  tty?: string;
  /** The person sits at another machine, and does not see this one's desktop. */
  isRemote: boolean;
  /** Its `TERM`. */
  type?: string;
  /** The tmux server of which it is a client. */
  socket?: string;
}

interface Client {
  pid: number;
  socket?: string;
  /** It gets this process's output as it is, and nothing may be written to its device. */
  isRaw?: boolean;
}

const REMOTE_LOGIN = programCalled(/sshd(-session)?:?|mosh-server/);

async function clientsOf({ terminal, server }: Pane): Promise<Client[] | undefined> {
  if (terminal !== "tmux") return (await server?.clients())?.map((pid) => ({ pid }));
  // Those of the other sessions too. A client in control mode, as iTerm2's is, speaks a protocol.
  const socket = server!.id;
  return (await tmuxClientsOf(socket)).map(({ pid, isControl }) => ({
    pid,
    socket,
    isRaw: isControl,
  }));
}

/** None while this process is in a multiplexer to which nobody is attached. */
export function viewers(): Promise<Viewer[]> {
  // Two servers may show each other.
  const seen = new Set<number>();
  const outermost = async ({ pid, socket, isRaw }: Client): Promise<Viewer[]> => {
    if (seen.has(pid)) return [];
    seen.add(pid);
    const occupant = occupantOf(pid);
    const pane = await paneOf(occupant);
    const clients = pane && await clientsOf(pane).catch(unlessBug);
    const outer = (await Promise.all((clients ?? []).map(outermost))).flat();
    // A client counts even where nobody is seen beyond it: a program may be reading that pane.
    if (outer.length || (clients && pid === Deno.pid)) return outer;
    const env = pid === Deno.pid ? processEnv : variablesOf(pid);
    // A setgid screen hides its variables, and so do macOS's own programs.
    const isRemote = !!(env("HOME") ? env("SSH_CONNECTION") : occupant.ancestor(REMOTE_LOGIN));
    const tty = isRaw ? undefined : occupant.tty ?? undefined;
    return [{ tty, isRemote, type: env("TERM"), socket }];
  };
  return outermost({ pid: Deno.pid, isRaw: true });
}
