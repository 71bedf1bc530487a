import { sleep } from "../../lib/system/time.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { FarMachine, HAS_SSHD } from "../lib/sshd.ts";
import { check, exec } from "../lib/task.ts";
import { until } from "../lib/wait.ts";
import { type Case, interleave, report } from "./measure.ts";

/** From the start of a far hook's process until the board's screen has the question. */
async function dialogToBoard(box: Sandbox, far: FarMachine, rounds: number): Promise<void> {
  const words = ["tmux", "-f", "/dev/null", "-S", `${box.root}/tmux`];
  const tmux = (...args: string[]) => check([...words, ...args], box.options());
  const shows = (text: string) =>
    until(text, async () => (await tmux("capture-pane", "-p")).includes(text));
  await tmux("new-session", "-d", "-x", "120", box.program, "ls", "--watch", "--host", "h0");
  const times: number[] = [];
  try {
    for (let round = 0; round < rounds; round++) {
      await far.claude("UserPromptSubmit", "s");
      await shows("working");
      await sleep(Math.random() * 200);
      const began = performance.now();
      await far.claude("PermissionRequest", "s", { tool_name: "Bash" });
      await shows("waiting");
      times.push(performance.now() - began);
    }
  } finally {
    await exec([...words, "kill-server"], box.options());
  }
  const [median, most] = [rounds >> 1, rounds - 1].map((i) => times.sort((a, b) => a - b)[i] | 0);
  console.log(`From a far dialog to the board: median ${median} ms, at most ${most} ms\n`);
}

export async function hosts(box: Sandbox, rounds: number): Promise<void> {
  if (!HAS_SSHD) return console.log("hosts: skipped, since there is no sshd\n");
  await using far = new FarMachine(box);
  await far.listen();
  box.env.CLEAT_HOST_TIMEOUT = "60s";
  far.env.CLAUDE_PID = `${far.idleProcess().pid}`;
  await far.claude("UserPromptSubmit", "s");
  await dialogToBoard(box, far, rounds);
  const ls = (count: number, kind: string): Case => {
    const CLEAT_HOSTS = Array.from({ length: count }, (_, i) => `h${i}`).join(" ");
    const options = box.options({ env: { CLEAT_HOSTS } })!;
    const command = [box.program, "ls", "--json"];
    return { name: `ls, ${count} ${kind}`, next: () => ({ command, options }) };
  };
  report(await interleave([1, 10].map((count) => ls(count, "on this machine's cores")), rounds));
  // Real hosts have cores of their own. So here each waits as long as a far cleat takes, and then
  // replays that one's answer.
  const answer = `${far.root}/answer`;
  far.setCleat(`'${box.program}' "$@" | tee '${answer}'`);
  await box.ok(["ls", "--host", "h0"]);
  const began = performance.now();
  await far.ok(["ls"]);
  far.setCleat(`sleep ${((performance.now() - began) / 1000).toFixed(3)}; exec cat '${answer}'`);
  report(await interleave([1, 10].map((count) => ls(count, "with a replayed answer")), rounds));
}
