// The ports on which something listens. cleat has no network access, so it cannot try to bind one.
import type { Os } from "./platform.ts";
import { outputOf } from "./processes.ts";

// Each pattern takes the port of a socket that has no peer. Windows translates the word LISTENING.
const PROC_SOCKET = /^ *\d+: [\dA-F]+:([\dA-F]{4}) 0+:0000 /gm;
const NETSTAT_SOCKET =
  /^ *(?:tcp|udp)\d* +(?:\d+ +\d+ +)?\S+[.:](\d+) +(?:\*[.:]\*|\S+:0)(?!\S)/gim;

function socketsCommand(os: Os): string[] {
  // Without IPv6 two of these files are missing, and cat prints the others.
  if (os === "linux") {
    return [
      "cat",
      ...["tcp", "tcp6", "udp", "udp6"].map((f) => `/proc/net/${f}`),
    ];
  }
  return [os === "darwin" ? "/usr/sbin/netstat" : "netstat", "-an"];
}

export function parseListening(text: string, os: Os): Set<number> {
  const [pattern, radix] = os === "linux" ? [PROC_SOCKET, 16] : [NETSTAT_SOCKET, 10];
  return new Set(text.matchAll(pattern).map(([, port]) => parseInt(port, radix)));
}

/** Of TCP and UDP, on any address of IPv4 or IPv6. It is empty where the system does not tell. */
export function listeningPorts(): Set<number> {
  return parseListening(outputOf(socketsCommand(Deno.build.os)), Deno.build.os);
}
