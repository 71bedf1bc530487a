import { readText } from "../../lib/system/files.ts";
import { groupOf } from "../../scripts/lib/task.ts";

/**
 * Puts a program called `agent` on PATH that notes how it was started and then runs $SCRIPT.
 * In the script, `ev EVENT ID` sends a hook event. Returns a function that lists the launches.
 */
export function fakeAgent(box, agent = "claude") {
  box.provideProgram();
  const log = `${box.root}/${agent}-launches`;
  box.write(
    `${box.root}/bin/${agent}`,
    `#!/bin/sh
printf '%s\\0' "$(pwd -P)" "$@" >> '${log}'; printf '\\1' >> '${log}'
export CLAUDE_PID=$$
ev() { printf '{"hook_event_name":"%s","session_id":"%s","cwd":"%s"}' "$1" "$2" "$PWD" | cleat hook ${agent}; }
talk() { ev SessionStart "$1"; ev UserPromptSubmit "$1"; }
wait_here() { echo ready; while :; do sleep 0.05; done; }
eval "$SCRIPT"
`,
    0o755,
  );
  return () =>
    (readText(log) ?? "").split("\0\x01").slice(0, -1).map((launch) => launch.split("\0"));
}

/** Starts cleat with a fake agent that ends in `wait_here`, and resolves once it is there. */
export async function running(box, args, SCRIPT) {
  const child = box.spawn(args, { env: { SCRIPT } }, { detached: true });
  box.own(groupOf(child));
  await child.stdout.getReader().read();
  return child;
}
