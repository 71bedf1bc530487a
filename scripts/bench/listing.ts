import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { Identity, Workspaces } from "../../mod.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { cleat } from "./hooks.ts";
import { execRun } from "./measure.ts";

const SIZES = [30, 300];
const RUNS = 3;

/** Of the command and every git that it starts. The median of a few runs. */
async function cpuSeconds(box: Sandbox, line: string): Promise<number> {
  const timed = ["bash", "-c", 'TIMEFORMAT="%U %S"; time "$@" >/dev/null', "bash"];
  const samples = await Array.fromAsync({ length: RUNS }, async () => {
    const stderr = await execRun(cleat(box, ["workspace", ...line.split(" ")]), timed);
    const [, user, system] = stderr.match(/^([\d.]+) ([\d.]+)\s*$/) ?? [];
    if (!user) throw new Error(`workspace ${line} has complained: ${stderr}`);
    return Number(user) + Number(system);
  });
  return samples.sort((a, b) => a - b)[RUNS >> 1];
}

/** Every job has a commit to the same file. A third have uncommitted work, and a third two agents. */
export async function listing(box: Sandbox): Promise<void> {
  await box.initRepo(
    Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`src/${i}.txt`, `${i}\n`])),
  );
  const workspaces = await Workspaces.open(box.project, { stateDir: box.state });
  const base = await box.git(["rev-parse", "HEAD"]);
  const report = async (count: number, when: string, ...lines: string[]) => {
    for (const line of lines) {
      const seconds = (await cpuSeconds(box, line)).toFixed(2);
      console.log(`${count} workspaces, ${when}: ${line}`.padEnd(76) + `${seconds} CPU s`);
    }
  };
  let made = 0;
  for (const count of SIZES) {
    await box.git(["reset", "-q", "--hard", base]);
    for (; made < count; made++) {
      const job = Identity.fromName("cleat", workspaces.repo, `job-${made}`);
      const { path } = await workspaces.ensure(job);
      box.write(`${path}/src/0.txt`, `job ${made}\n`);
      await box.git(["commit", "-qam", "Work"], path);
      for (const agent of made % 3 === 1 ? ["claude", "codex"] : []) {
        const event = { agent, providerSession: `${made}`, cwd: path, pid: Deno.pid };
        await applyToEpisode(box.state, { ...event, kind: "prompt" });
      }
      if (made % 3 === 0) box.write(`${path}/notes-${made}.txt`, "Not committed\n");
    }
    await report(count, "at first", "list");
    await box.commit(box.project, "other.txt");
    await report(count, "main has moved", "list --json", "prune --merged --dry-run");
    await box.commit(box.project, "src/0.txt", "landed\n");
    await report(count, "all conflict", "list --json", "prune --merged --dry-run");
    const branches = Array.from({ length: count }, (_, i) => `cleat/job-${i}`);
    await box.git(["merge", "-q", "--no-edit", "-s", "ours", ...branches]);
    await report(count, "all merged", "list --json", "prune --merged --dry-run");
  }
  console.log();
}
