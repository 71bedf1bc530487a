import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { activityPath, EPISODE, keyOf } from "../../lib/conversations/episodes/records.ts";
import { writeRecord } from "../../lib/state/record.ts";
import { DAY_MS } from "../../lib/system/time.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { check } from "../lib/task.ts";
import { cleat, emptyDeno } from "./hooks.ts";
import { execRun, type Run } from "./measure.ts";

const LOST = 5000;
/** Above every system's highest. */
const DEAD_PID = 5_000_000;

/** The seconds that a process and its children spend on a core, and that pass meanwhile. */
async function costOf(run: Run): Promise<{ cpu: number; wall: number }> {
  const output = await execRun(run, ["bash", "-c", 'TIMEFORMAT="%U %S %R"; time "$@"', "bash"]);
  const [user, system, wall] = output.trim().split("\n").at(-1)!.split(" ").map(Number);
  return { cpu: user + system, wall };
}

export async function gc(box: Sandbox): Promise<void> {
  for (let i = 0; i < LOST; i++) {
    const event = {
      agent: "claude",
      cwd: box.project,
      pid: DEAD_PID,
      providerSession: crypto.randomUUID(),
    };
    const { open } = await applyToEpisode(box.state, { ...event, kind: "prompt" });
    const lastSeenAt = new Date(Date.now() - 8 * DAY_MS).toISOString();
    writeRecord(activityPath(box.state, keyOf(open!)), EPISODE, { ...open!, lastSeenAt });
  }
  await check(["sync"]);
  const empty = await Array.fromAsync(
    { length: 21 },
    async () => (await costOf(await emptyDeno(box).next(0))).cpu,
  );
  const { cpu, wall } = await costOf(cleat(box, ["gc"]));
  if (JSON.parse(await box.ok(["ls", "--json"])).length) throw new Error("gc left some open");
  const ratio = (cpu / empty.sort()[10]).toFixed(0);
  console.log(
    `gc, closing 5,000 lost episodes: ${
      cpu.toFixed(1)
    } s of CPU, ${ratio} empty Deno processes, in ${wall.toFixed(1)} s\n`,
  );
}
