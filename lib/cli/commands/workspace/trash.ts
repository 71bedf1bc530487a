import { usage } from "../../../base/error.ts";
import { printable, sizeText, someOf } from "../../../base/text.ts";
import type { Emptied } from "../../../workspaces/trash/empty.ts";
import type { TrashEntry } from "../../../workspaces/trash/trash.ts";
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
      ? [`The latest saved work of ${someOf(spared)} stays. It goes once --older-than covers it.`]
      : [],
  ];
}

export const trash = command<{ empty: boolean; olderThan?: number; dryRun: boolean }>({
  brief: "List the removed workspaces, or free them",
  details:
    "An entry expires after 14 days, or oldest first above 5 GiB: git's cleat.trashAge and\n" +
    "cleat.trashSize set that. Saved refs and kept files never expire, and only --empty deletes them.",
  examples: ["cleat workspace trash", "cleat workspace trash --empty --older-than 30d"],
  flags: {
    empty: {
      brief: "Delete the entries, saved refs and kept files, but for each name's latest work",
    },
    olderThan: timeSpan("Only what is older than this, and then the latest work too"),
    dryRun: { brief: "With --empty: say what would go, and delete nothing" },
  },
  async run(context, { empty, olderThan: olderThanMs, dryRun }) {
    if (dryRun && !empty) throw usage("--dry-run goes with --empty");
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
      (await workspaces.emptyTrash({ olderThanMs, dryRun, onPlan })).entries,
      () => [],
    );
  },
});
