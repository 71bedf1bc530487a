import { findProgram } from "../../lib/system/shell.ts";
import { sleep } from "../../lib/system/time.ts";
import { eachLine } from "../lib/lines.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { check, exec } from "../lib/task.ts";
import { until } from "../lib/wait.ts";
import { startAgents } from "./statuses.ts";

const QUIET_MS = 30_000;
const SETTLE_MS = 3000;

/** From the start of the hook's process to the line of `watch`. */
async function latency(box: Sandbox, rounds: number): Promise<void> {
  const watcher = box.own(box.spawn(["watch", "--json"]));
  await watcher.stderr.getReader().read();
  let line = Promise.withResolvers<number>();
  eachLine(watcher.stdout, () => line.resolve(performance.now()));
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    // So that the hooks fall on every phase of the watcher's polling.
    await sleep(Math.random() * 200);
    line = Promise.withResolvers();
    const began = performance.now();
    await box.claude(round % 2 ? "Stop" : "UserPromptSubmit", "s");
    times.push(await line.promise - began);
  }
  watcher.kill();
  const at = (share: number) =>
    times.toSorted((a, b) => a - b)[Math.ceil(rounds * share) - 1].toFixed(0);
  console.log(
    `From a hook's start to watch, beside 20 agents: median ${at(0.5)} ms, p95 ${at(0.95)} ms`,
  );
}

async function quietBoard(box: Sandbox): Promise<void> {
  const words = ["tmux", "-f", "/dev/null", "-S", `${box.root}/tmux`];
  const tmux = (...args: string[]) => check([...words, ...args], box.options());
  const pid = parseInt(
    await tmux(
      "new-session",
      "-dP",
      "-F",
      "#{pane_pid}",
      "-x",
      "120",
      "-y",
      "40",
      box.program,
      "ls",
      "--watch",
    ),
  );
  try {
    await until("the board", async () => (await tmux("capture-pane", "-p")).includes("to commit"));
    // What was written just before the first reading is read once more.
    await sleep(SETTLE_MS);
    // Its own time and that of its children, in hundredths of a second.
    const ticks = async () =>
      (await check(["cat", `/proc/${pid}/stat`], {})).split(") ")[1].split(" ").slice(11, 15)
        .reduce((sum, each) => sum + Number(each), 0);
    const before = await ticks();
    await sleep(QUIET_MS);
    const share = (await ticks() - before) * 10 / QUIET_MS;
    console.log(
      `A quiet board with 20 agents in 20 workspaces, and its ps: ${
        (share * 100).toFixed(1)
      }% of a core\n`,
    );
  } finally {
    await exec([...words, "kill-server"], box.options());
  }
}

export async function watch(box: Sandbox, rounds: number): Promise<void> {
  await startAgents(box, async (i) => {
    const path = await box.ok(["workspace", "ensure", `job-${i}`]);
    await box.commit(path, `${i}.txt`);
    box.write(`${path}/a.txt`, `${i}\n`);
    return path;
  });
  if (Deno.build.os === "linux" && findProgram("tmux")) await quietBoard(box);
  else console.log("The board is not measured: that needs Linux and tmux");
  await latency(box, rounds);
}
