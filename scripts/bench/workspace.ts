import type { Sandbox } from "../lib/sandbox.ts";
import { cleat } from "./hooks.ts";
import { interleave, report } from "./measure.ts";

export async function workspace(box: Sandbox, rounds: number): Promise<void> {
  await box.initRepo(
    Object.fromEntries(
      Array.from({ length: 1000 }, (_, i) => [`d${i % 30}/${i}.txt`, `${i}\n`.repeat(200)]),
    ),
  );
  const plain = (round: number) => ({
    command: ["git", "worktree", "add", "-q", "-b", `plain-${round}`, `${box.root}/plain/${round}`],
    options: box.options()!,
  });
  const timings = await interleave([
    { name: "git worktree add, 1,000 files", next: plain },
    {
      name: "workspace ensure, new",
      next: (round) => cleat(box, ["workspace", "ensure", `job-${round}`]),
    },
  ], Math.ceil(rounds / 3));
  report(timings);
  console.log(`cleat adds ${(timings[1].median - timings[0].median).toFixed(0)} ms\n`);
}
