import { skipProblem } from "../../state/record.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { collect, retentionSetting } from "../../gc/collect.ts";
import type { Counts } from "../../gc/sweep.ts";
import { command, timeSpan } from "../command.ts";

const LABELS: Counts<string> & { trash: string } = {
  closed: "Lost conversations closed",
  episodes: "Ended conversations dropped",
  ledgers: "Records of what a model was told dropped",
  tickets: "Launch records dropped",
  tempFiles: "Stray temp files dropped",
  other: "Other leftovers dropped, such as indexes and old hand-over copies",
  trash: "Expired trash entries freed",
};

export const gc = command<{ retention?: number; dryRun: boolean }>({
  brief: "Drop old history, and free the trash",
  details:
    "It closes conversations that have been lost for 7 days, forgets those that ended over 90 days ago, and deletes what has expired in the trash of each repository. It never drops a name or a workspace, and never touches an agent's own files.\n\ncleat does this by itself once a day, except for the trash. Set CLEAT_RETENTION to change the 90 days, or to `off` to stop the daily run.",
  examples: ["cleat gc --dry-run", "cleat gc --retention 30d"],
  flags: {
    retention: timeSpan("How long to keep history (default 90d)"),
    dryRun: { brief: "Count, and change nothing" },
  },
  async run(context, { retention, dryRun }) {
    const { findTrashes, foldersOfTrash, sweepTrashes } = await import(
      "../../workspaces/trashes.ts"
    );
    const trashes = findTrashes(resolveStateDir(context.flags.stateDir), skipProblem);
    const stateDir = context.enter("workspace", { write: trashes.flatMap(foldersOfTrash) });
    const records = await collect(stateDir, {
      retentionMs: retention ?? retentionSetting(),
      dryRun,
      onProblem: context.warn,
      onProgress: (checked) => context.note(`Checked ${checked} records`),
    });
    const { freed, hasFailed } = await sweepTrashes(stateDir, trashes, dryRun, context.note);
    if (hasFailed) context.process.exitCode = 1;
    const counts = { ...records, trash: freed };
    const lines = Object.entries(counts).filter(([, count]) => count).map(([kind, count]) =>
      `${LABELS[kind as keyof typeof LABELS]}: ${count}`
    );
    context.result(
      { dryRun, ...counts },
      () => [
        ...lines.length ? lines : ["Nothing to collect."],
        ...dryRun ? ["This was a dry run."] : [],
      ],
    );
  },
});
