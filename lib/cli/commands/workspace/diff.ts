import { writeAll } from "../../../system/files.ts";
import { printable } from "../../../system/text.ts";
import type { FileChange } from "../../../workspaces/diff.ts";
import { command } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { type Colour, paint, screen, table } from "../../table.ts";
import { enterWorkspace, type Which, WHICH_TREE, whichFlags } from "../../workspace_args.ts";

const COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "yellow" };

function forTerminal(patch: string): string {
  const { colour } = screen();
  return patch.split("\n").map((line) => {
    const text = line.split("\t").map(printable).join("\t");
    return colour ? paint(text, COLOURS[line[0]]) : text;
  }).join("\n");
}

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

export const diff = command<Which & { stat: boolean }, [string?]>({
  brief: "Show all of a job's work, committed or not",
  details: "It starts where the job left its target, and has the untracked files too.",
  usage: [`${WHICH_TREE} [--stat]`],
  examples: ["cleat workspace diff fix-auth", "cleat workspace diff fix-auth --stat"],
  args: [workspaceArg],
  flags: {
    stat: { brief: "Only the files, and how many lines each gains and loses" },
    ...whichFlags,
  },
  async run(context, { stat, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which);
    const { json } = context.flags;
    const binary = !json && !Deno.stdout.isTerminal();
    const result = await workspaces.diff(job, { stat, binary });
    if (!result.files.length && !json) return context.note("The job has changed nothing");
    if (result.patch && binary) {
      return writeAll(Deno.stdout, result.patch);
    }
    const patch = result.patch && new TextDecoder().decode(result.patch);
    context.result(
      { ...result, patch },
      () => patch ? [forTerminal(patch.replace(/\n$/, ""))] : statTable(result.files),
    );
  },
});
