// How the board shows a job's work in git.
import type { Episode } from "../../conversations/episodes/episode.ts";
import { someOf } from "../../system/text.ts";
import type { Progress } from "../../workspaces/progress.ts";
import { mergeColumn } from "../merge_column.ts";
import type { Column } from "../table.ts";

function branchOf({ branch }: Progress): string {
  return branch ?? "(detached)";
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Binary files and renames have no lines to count. */
function changeOf({ size, uncommitted }: Progress): string | undefined {
  const files = size?.files ?? uncommitted?.length;
  if (size?.added || size?.deleted) return `+${size.added} -${size.deleted}`;
  return files ? counted(files, "file") : undefined;
}

export function workColumns(progressOf: (row: Episode) => Progress | undefined): Column<Episode>[] {
  const from = <T>(read: (progress: Progress) => T) => (row: Episode) => {
    const progress = progressOf(row);
    return progress && read(progress);
  };
  return [
    { title: "BRANCH", value: from(branchOf), cut: "start", min: 20, max: 40, optional: true },
    { title: "CHANGE", value: from(changeOf) },
    mergeColumn(from((work) => work.target && { ...work, dirty: work.uncommitted?.length !== 0 })),
  ];
}

/** The selected job's work in full, since a narrow screen leaves out the branch. */
export function describeWork(progress: Progress): string {
  const { target, size, ahead, merged, uncommitted, conflicts } = progress;
  const facts = [
    size?.files && `${counted(size.files, "file")} changed`,
    uncommitted?.length && `${uncommitted.length} not committed`,
    merged ? "merged" : ahead && counted(ahead, "commit"),
  ].filter(Boolean);
  const clash = conflicts?.length ? ` Conflicts in ${someOf(conflicts, 3)}.` : "";
  return `${branchOf(progress)}${target ? ` into ${target.name}` : ""}: ${
    facts.join(", ") || "no changes"
  }.${clash}`;
}
