import type { WorktreeStatus } from "../../../workflows/workspaces/survey.ts";
import type { RemoteWorkspace } from "../../../workspaces/fleet/fleet.ts";
import { command, text } from "../../command.ts";
import { table } from "../../table.ts";
import { age, tilde } from "../../words.ts";
import { enterRepository } from "../../workspace_args.ts";

function localTable(rows: WorktreeStatus[]): string[] {
  return table<WorktreeStatus>([
    { title: "NAME", value: (w) => w.name, cut: "end" },
    { title: "BRANCH", value: (w) => w.branch ?? "(detached)", cut: "end", optional: true },
    { title: "OCCUPANT", value: (w) => w.occupants.map((e) => e.agent).join(", "), cut: "end" },
    {
      title: "FILES",
      value: (w) =>
        w.missing ? "missing" : w.needsSetup ? "not set up" : w.dirty ? "dirty" : "clean",
      colour: (w) => w.dirty || w.needsSetup ? "yellow" : undefined,
    },
    { title: "UNPUSHED", value: (w) => String(w.unpushed) },
    { title: "USED", value: (w) => age(w.lastUsedAt) },
    { title: "PATH", value: (w) => tilde(w.path), cut: "start" },
  ], rows);
}

function remoteTable(rows: RemoteWorkspace[]): string[] {
  if (!rows.length) return ["No job is claimed on that remote."];
  return table<RemoteWorkspace>([
    { title: "BRANCH", value: (w) => w.branch, cut: "end" },
    { title: "SCHEME", value: (w) => w.scheme },
    { title: "BASE", value: (w) => w.base.slice(0, 12) },
    { title: "CHECKPOINT", value: (w) => w.checkpoint?.slice(0, 12) },
  ], rows);
}

export const list = command<{ remote?: string }>({
  brief: "List the repository's worktrees, cleat's or not",
  examples: ["cleat workspace list", "cleat workspace list --remote origin"],
  flags: {
    remote: {
      ...text("R", "List the jobs on this remote instead (default origin)"),
      mayBeBare: true,
    },
  },
  async run(context, { remote }) {
    const workspaces = await enterRepository(context);
    if (remote === undefined) {
      const rows = await workspaces.list();
      return context.result(rows, () => localTable(rows));
    }
    const rows = await workspaces.listRemote(remote || "origin");
    context.result(rows, () => remoteTable(rows));
  },
});
