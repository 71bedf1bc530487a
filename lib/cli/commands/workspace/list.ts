import { openRepository } from "../../../jobs/caller.ts";
import { messageOf, usage } from "../../../system/error.ts";
import { basename } from "../../../system/path.ts";
import { printable, someOf } from "../../../system/text.ts";
import { resolveStateDir } from "../../../state/state_dir.ts";
import { statusOf } from "../../../watch/listing.ts";
import type { WorktreeStatus } from "../../../workspaces/list.ts";
import type { RemoteWorkspace } from "../../../workspaces/remote/fleet.ts";
import { knownProjects } from "../../../workspaces/place/locate.ts";
import { command } from "../../command.ts";
import type { Context } from "../../context.ts";
import { mergeColumn } from "../../merge_column.ts";
import { type Column, table } from "../../table.ts";
import { age, tilde } from "../../words.ts";
import { callerOf, enterAll } from "../../job_args.ts";
import { enterRepository, remoteFlag } from "../../workspace_args.ts";

/** One line for each group of workspaces that change the same files, and no more lines than workspaces. */
function overlapLines(rows: WorktreeStatus[], isAll: boolean): string[] {
  const groups = [...Map.groupBy(rows, (w) => w.project)].flatMap(([project, own]) => {
    const changes = own.flatMap(({ name, overlaps }) =>
      [...new Set(overlaps.flatMap(({ files }) => files))].map((file) => ({ file, name: name! }))
    );
    const files = [...Map.groupBy(changes, ({ file }) => file)]
      .map(([file, each]) => ({ file, names: each.map(({ name }) => name).sort() }));
    return [...Map.groupBy(files, ({ names }) => names.join()).values()]
      .map((same) => ({
        project,
        names: same[0].names,
        files: same.map(({ file }) => file).sort(),
      }));
  }).sort((a, b) => b.names.length - a.names.length);
  const lines = groups.slice(0, rows.length).map(({ project, names, files }) => {
    const who = names.length === 2 ? `${names.join(" and ")} both` : `${someOf(names, 5)} all`;
    return printable(`${isAll ? `${basename(project)}: ` : ""}${who} change ${someOf(files, 3)}`);
  });
  const left = groups.length - lines.length;
  return left ? [...lines, `--json has ${left} more of these overlaps`] : lines;
}

function localTable(rows: WorktreeStatus[], isAll: boolean): string[] {
  const overlaps = overlapLines(rows, isAll);
  const project: Column<WorktreeStatus> = {
    title: "PROJECT",
    value: (w) => basename(w.project),
    cut: "end",
  };
  const lines = table<WorktreeStatus>([
    ...isAll ? [project] : [],
    { title: "NAME", value: (w) => w.name, cut: "end", min: 24 },
    { title: "BRANCH", value: (w) => w.branch ?? "(detached)", cut: "end", optional: true },
    {
      title: "AGENT",
      value: (w) => w.occupants.map((e) => `${e.agent} ${statusOf(e)}`).join(", "),
      cut: "end",
      min: 16,
    },
    {
      title: "FILES",
      value: (w) =>
        w.missing ? "missing" : w.needsSetup ? "not set up" : w.dirty ? "dirty" : "clean",
      colour: (w) => w.dirty || w.needsSetup ? "yellow" : undefined,
    },
    mergeColumn((w) => w.target ? w : undefined),
    { title: "AHEAD", value: (w) => w.target && String(w.ahead) },
    { title: "BEHIND", value: (w) => w.target && String(w.behind), optional: true },
    { title: "TARGET", value: (w) => w.target, cut: "end", optional: true },
    { title: "UNPUSHED", value: (w) => String(w.unpushed), optional: true },
    { title: "USED", value: (w) => age(w.lastUsedAt) },
    { title: "PATH", value: (w) => tilde(w.path), cut: "start" },
  ], rows);
  return overlaps.length ? [...lines, "", ...overlaps] : lines;
}

/** A project that cannot be read is named, and costs the others nothing. */
async function listAll(context: Context): Promise<WorktreeStatus[]> {
  const skip = (error: unknown) => (context.note(`Skipped a project: ${messageOf(error)}`), []);
  const dirs = knownProjects(resolveStateDir(context.flags.stateDir));
  const found = await Array.fromAsync(
    dirs,
    (dir) => openRepository(callerOf(context), dir).catch(skip),
  );
  const all = [...new Map(found.flat().map((each) => [each.gitDir, each])).values()];
  enterAll(context, all);
  return (await Array.fromAsync(all, (each) => each.list().catch(skip))).flat();
}

function remoteTable(rows: RemoteWorkspace[]): string[] {
  if (!rows.length) return ["That remote has no jobs."];
  return table<RemoteWorkspace>([
    { title: "BRANCH", value: (w) => w.branch, cut: "end" },
    { title: "SCHEME", value: (w) => w.scheme },
    { title: "BASE", value: (w) => w.base.slice(0, 12) },
    { title: "CHECKPOINT", value: (w) => w.checkpoint?.slice(0, 12) },
  ], rows);
}

export const list = command<{ remote?: string; all: boolean }>({
  brief: "List the repository's worktrees, with their agents and their work",
  examples: ["cleat workspace list", "cleat workspace list --all"],
  flags: {
    all: { brief: "List the worktrees of every project that has a workspace" },
    remote: { ...remoteFlag, mayBeBare: true },
  },
  async run(context, { remote, all }) {
    if (all && remote !== undefined) throw usage("Give either --all or --remote");
    if (all) {
      const rows = await listAll(context);
      return context.result(
        rows,
        () => rows.length ? localTable(rows, true) : ["No project has a workspace."],
      );
    }
    const workspaces = await enterRepository(context);
    if (remote === undefined) {
      const rows = await workspaces.list();
      return context.result(rows, () => localTable(rows, false));
    }
    const rows = await workspaces.listRemote(remote || "origin");
    context.result(rows, () => remoteTable(rows));
  },
});
