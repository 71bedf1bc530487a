import type { Which } from "../../../jobs/which_workspace.ts";
import { writeAll } from "../../../system/files.ts";
import type { FileChange } from "../../../workspaces/diff.ts";
import { command, text } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { colourOfPatch, patchLines } from "../../patch.ts";
import { paint, screen, table } from "../../table.ts";
import { enterWorkspace, localBranches, whichFlags } from "../../workspace_args.ts";
import { forward } from "../../hosts/forward.ts";

function statTable(files: FileChange[]): string[] {
  return table<FileChange>([
    { title: "ADDED", value: ({ added }) => `${added ?? "binary"}`, colour: () => "green" },
    { title: "DELETED", value: ({ deleted }) => `${deleted ?? ""}`, colour: () => "red" },
    {
      title: "FILE",
      value: ({ path, renamedFrom }) => renamedFrom ? `${renamedFrom} => ${path}` : path,
      cut: "start",
    },
  ], files);
}

export const diff = command<Which & { stat: boolean; base?: string }, [string?]>({
  brief: "Show all of a job's work, committed or not",
  details:
    "The diff has the job's commits, its uncommitted changes and its untracked files. It starts where the job left the branch that it will be merged into.",
  examples: [
    "cleat diff fix-auth",
    "cleat diff fix-auth --stat",
    "cleat diff fix-auth --base HEAD",
  ],
  args: [workspaceArg],
  flags: {
    stat: { brief: "Show only the files, and how many lines each gains and loses" },
    base: text(
      "REF",
      "Start where the job left REF. With HEAD, show only what is not committed",
      localBranches,
    ),
    ...whichFlags,
  },
  far: (context, job, words) => forward(context, job, ["diff", ...words], { isPatch: true }),
  async run(context, { stat, base, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which);
    const { json } = context.flags;
    const binary = !json && !Deno.stdout.isTerminal();
    const result = await workspaces.diff(job, { stat, binary, base });
    if (!result.files.length && !json) {
      return context.note(
        `${ws ? `The job ${ws}` : "The job"} has changed nothing${base ? ` since ${base}` : ""}`,
      );
    }
    if (result.patch && binary) {
      return writeAll(Deno.stdout, result.patch);
    }
    const patch = result.patch && new TextDecoder().decode(result.patch);
    const { colour } = screen();
    context.result(
      { ...result, patch },
      () =>
        patch
          ? patchLines(patch).map((line) => colour ? paint(line, colourOfPatch(line)) : line)
          : statTable(result.files),
    );
  },
});
