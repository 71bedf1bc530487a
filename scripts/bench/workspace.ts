import type { Sandbox } from "../lib/sandbox.ts";
import { cleat } from "./hooks.ts";
import { interleave, report } from "./measure.ts";

export async function workspace(box: Sandbox, rounds: number): Promise<void> {
  await box.initRepo(
    Object.fromEntries(
      Array.from({ length: 1000 }, (_, i) => [`d${i % 30}/${i}.txt`, `${i}\n`.repeat(200)]),
    ),
  );
  const [options, count] = [box.options()!, Math.ceil(rounds / 3)];
  const plainPath = (round: number) => `${box.root}/plain/${round}`;
  report(
    await interleave([
      {
        name: "git worktree add, 1,000 files",
        next: (round) => ({
          command: ["git", "worktree", "add", "-q", "-b", `plain-${round}`, plainPath(round)],
          options,
        }),
      },
      {
        name: "workspace ensure, new",
        next: (round) => cleat(box, ["workspace", "ensure", `job-${round}`]),
      },
    ], count),
  );

  await box.git(["config", "user.name", "dev"]);
  await box.git(["config", "user.email", "dev@example.invalid"]);
  await box.commit(box.project, "moved");
  const byHand = 'git merge -q --no-edit "$0" && git worktree remove "$1" && git branch -qd "$0"';
  report(
    await interleave([
      {
        name: "git merge, worktree remove and branch -d",
        async next(round) {
          await box.commit(plainPath(round), `plain-${round}`);
          return { command: ["sh", "-c", byHand, `plain-${round}`, plainPath(round)], options };
        },
      },
      {
        name: "merge",
        async next(round) {
          await box.commit(`${box.project}.cleat/cleat/job-${round}`, `job-${round}`);
          return cleat(box, ["merge", `job-${round}`]);
        },
      },
    ], count),
  );
}
