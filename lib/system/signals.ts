// Deno throws at a listener for a signal that the system lacks, and Windows has only a console's few.
const IS_WINDOWS = Deno.build.os === "windows";

/** What the keys of a terminal send to each program in it. */
export const KEY_SIGNALS: Deno.Signal[] = ["SIGINT", IS_WINDOWS ? "SIGBREAK" : "SIGQUIT"];

/** What one process can send to another. Windows has no such thing: it ends the process at once. */
export function sendable(...signals: Deno.Signal[]): Deno.Signal[] {
  return IS_WINDOWS ? [] : signals;
}

/** The listeners that `pass` a child the signals which only this process got, after `onStop` if they end it. */
export function relaySignals(
  pass: (signal: Deno.Signal) => unknown,
  onStop: () => Promise<unknown>,
  isOnTerminal: boolean,
): [Deno.Signal, () => unknown][] {
  // A console tells each of its programs everything.
  if (IS_WINDOWS) return [["SIGINT", () => {}], ["SIGBREAK", () => {}], ["SIGHUP", onStop]];
  // A terminal sends its keys' signals to both processes, and twice would mean "quit now".
  const key = (signal: Deno.Signal) => () => isOnTerminal || pass(signal);
  const stop = (signal: Deno.Signal) => () => onStop().then(() => pass(signal));
  return [
    ["SIGINT", key("SIGINT")],
    ["SIGQUIT", key("SIGQUIT")],
    ["SIGTERM", stop("SIGTERM")],
    ["SIGHUP", stop("SIGHUP")],
  ];
}
