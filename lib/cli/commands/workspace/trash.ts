import { usage } from "../../../system/error.ts";
import { printable, sizeText, someOf } from "../../../system/text.ts";
import type { Emptied } from "../../../workspaces/remove/empty.ts";
import type { TrashEntry } from "../../../workspaces/remove/trash.ts";
import { command, timeSpan } from "../../command.ts";
import { table } from "../../table.ts";
import { age, duration, tilde } from "../../words.ts";
import { enterRepository } from "../../workspace_args.ts";

function entryTable(entries: TrashEntry[]): string[] {
  if (!entries.length) return ["The trash is empty."];
  const expiry = ({ expiresAt }: TrashEntry) => {
    const left = Date.parse(expiresAt ?? "") - Date.now();
    return expiresAt === null ? "never" : left > 0 ? `in ${duration(left)}` : "due";
  };
  return [
    ...table<TrashEntry>([
      { title: "NAME", value: (e) => e.name, cut: "end" },
      { title: "ID", value: (e) => e.id },
      { title: "REMOVED", value: (e) => `${age(e.removedAt)} ago` },
      { title: "SIZE", value: (e) => sizeText(e.bytes) },
      { title: "EXPIRES", value: expiry },
      { title: "PATH", value: (e) => tilde(e.path), cut: "start" },
    ], entries),
    ...entries.filter((e) => e.heldBecause).map((e) =>
      printable(`${e.name} does not expire: ${e.heldBecause}`)
    ),
  ];
}

function describePlan(
  { entries, ignored, refs, keptFiles, spared }: Emptied,
  dryRun: boolean,
): string[] {
  const verb = dryRun ? "Would delete" : "Deleting";
  const going = [
    ...entries.map(({ path, bytes, heldBecause }) =>
      `${tilde(path)} (${sizeText(bytes)})${
        ignored[path] ? `, with the ignored ${ignored[path]}` : ""
      }${heldBecause ? `, where ${heldBecause}` : ""}`
    ),
    ...refs,
    ...keptFiles.map(tilde),
  ];
  return [
    ...going.length ? going.map((what) => `${verb} ${what}`) : ["There is nothing to delete."],
    ...spared.length
      ? [
        `The uncommitted work and small ignored files of ${
          someOf(spared)
        } stay. To delete them too, add --force.`,
      ]
      : [],
  ];
}

export const trash = command<
  { empty: boolean; force: boolean; olderThan?: number; dryRun: boolean }
>({
  brief: "List the removed workspaces, or delete them",
  details:
    "A removed worktree is deleted after 14 days. If the trash has over 5 GiB, what a tool can rebuild is deleted sooner. `git config cleat.trashAge` and `cleat.trashSize` change those limits. Uncommitted work and small ignored files stay until you give --empty --force.",
  examples: ["cleat workspace trash", "cleat workspace trash --empty --older-than 7d"],
  flags: {
    empty: { brief: "Delete the worktrees now, but keep uncommitted work and small ignored files" },
    force: { brief: "With --empty: also delete all saved work, for good" },
    olderThan: timeSpan("Only what was removed longer ago than this, such as 7d"),
    dryRun: { brief: "With --empty: say what would go, and delete nothing" },
  },
  async run(context, { empty, force, olderThan: olderThanMs, dryRun }) {
    if ((dryRun || force) && !empty) {
      throw usage(`${force ? "--force" : "--dry-run"} goes with --empty`);
    }
    const workspaces = await enterRepository(context);
    if (!empty) {
      const entries = (await workspaces.trash()).filter(({ removedAt }) =>
        !olderThanMs || Date.now() - Date.parse(removedAt) >= olderThanMs
      );
      return context.result(entries, () => entryTable(entries));
    }
    const say = (line: string) =>
      context.flags.json ? context.note(line) : context.print(printable(line));
    const onPlan = (plan: Emptied) => describePlan(plan, dryRun).forEach(say);
    context.result(
      (await workspaces.emptyTrash({ olderThanMs, force, dryRun, onPlan })).entries,
      () => [],
    );
  },
});
