import { skipProblem } from "../../state/record.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { collect, retentionSetting } from "../../gc/collect.ts";
import type { Counts } from "../../gc/sweep.ts";
import { command, timeSpan } from "../command.ts";

const LABELS: Counts<string> & { trash: string } = {
  closed: "Lost conversations closed",
  episodes: "Ended conversations dropped",
  ledgers: "Ledgers dropped",
  tickets: "Launch records dropped",
  tempFiles: "Stray temp files dropped",
  other: "Other leftovers dropped, such as indexes and old hand-over copies",
  trash: "Expired trash entries freed",
};

export const gc = command<{ retention?: number; dryRun: boolean }>({
  brief: "Drop old history, and free the trash",
  details:
    "Closes what has been lost for 7 days, and drops what ended over 90 days ago. It never removes a\n" +
    "name, the ledger of a named or open conversation, a binding or a worktree. It also runs by\n" +
    "itself once a day. CLEAT_RETENTION sets the time for both, and `off` stops the automatic runs.\n" +
    "Run by hand, it also frees what has expired in the trash of each repository.",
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
