import { adapters, requireAdapter } from "../../agents/all.ts";
import { commandLine, shellOf } from "../../system/shell.ts";
import { printable } from "../../system/text.ts";
import { search, type SearchHit } from "../../search/search.ts";
import { noTranscript } from "../../conversations/transcripts.ts";
import { fit } from "../cells.ts";
import { command, text, timeSpan } from "../command.ts";
import { projectHere } from "../job_args.ts";
import { agentFlag, hereFlag, limitFlag } from "../parameters.ts";
import { programToPrint } from "../program.ts";
import { paint, screen, table } from "../table.ts";
import { age, tilde } from "../words.ts";

type Row = SearchHit & { command: string };

function stateOf({ live, headless }: Row): string | null {
  return [live && "running", headless && "headless"].filter(Boolean).join(", ") || null;
}

function render(rows: Row[]): string[] {
  if (!rows.length) return ["No conversation has all of those words."];
  const on = screen();
  if (!Deno.stdout.isTerminal()) {
    return table<Row>(
      [
        { title: "AGE", value: (row) => age(row.updatedAt) },
        { title: "AGENT", value: (row) => row.agent },
        { title: "NAME", value: (row) => row.name },
        { title: "STATE", value: stateOf },
        { title: "SNIPPET", value: (row) => row.snippet },
        { title: "COMMAND", value: (row) => row.command },
      ],
      rows,
      { ...on, columns: Infinity },
    );
  }
  // A command takes half a screen, and is of no use once it is cut.
  return rows.flatMap((row, i) => {
    const { updatedAt, agent, name, title, cwd, snippet, command } = row;
    const facts = [age(updatedAt), agent, stateOf(row), name, cwd && tilde(cwd), title];
    const heading = fit(printable(facts.filter(Boolean).join("  ")), on.columns);
    return [
      ...i ? [""] : [],
      paint(heading, on.colour ? "cyan" : undefined),
      fit(`  ${printable(snippet)}`, on.columns),
      paint(`  ${printable(command)}`, on.colour ? "dim" : undefined),
    ];
  });
}

export const find = command<
  { here: boolean; agent?: string; since?: number; limit?: number },
  string[]
>({
  brief: "Search what was said in the conversations of all agents",
  details:
    "It lists the conversations that contain all the words, in their prompts, replies or title. Case does not matter. Put a word that begins with - after --.",
  examples: ["cleat find token refresh", "cleat find --here --since 2w -- --force"],
  args: [text("word", "A word, or a part of one")],
  variadic: true,
  trailing: true,
  flags: {
    here: hereFlag,
    agent: { ...agentFlag, brief: "Only this agent's conversations" },
    since: timeSpan("Only conversations that were active within this time, such as 2w"),
    limit: limitFlag,
  },
  async run(context, { here, agent, since, limit = 20 }, ...words) {
    const stateDir = context.enter("episodes");
    const only = agent === undefined ? undefined : requireAdapter(agent);
    if (only && !only.transcripts) throw noTranscript(only.name, null);
    const query = {
      words: [...words, ...context.trailing ?? []],
      adapters: only ? [only] : adapters,
      project: here ? await projectHere(context) : undefined,
      since: since === undefined ? undefined : Date.now() - since,
      limit,
    };
    const skipped: string[] = [];
    const { findings, hasMore } = await search(
      stateDir,
      query,
      ({ message }) => skipped.push(message),
      (done, all) => context.note(`Searched ${done} of ${all} conversations`),
    );
    const cleat = programToPrint(stateDir);
    const rows = findings.map((finding) => {
      const words = [...cleat.words, finding.live ? "go" : "resume", finding.providerSession];
      return {
        ...finding,
        command: commandLine(shellOf(), [...words, ...cleat.flags]),
      };
    });
    context.result(rows, () => render(rows));
    new Set(skipped).forEach((message) => context.note(message));
    if (hasMore) {
      context.note(
        `These are the newest ${limit}, with headless runs only where there is room. --limit shows more`,
      );
    }
  },
});
