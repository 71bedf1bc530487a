// The pages of the help. The argument library's own put the examples last, list each command twice,
// and cannot keep what is for scripts out of a person's way.
import { wrap } from "./cells.ts";

/** What the help says of one flag or argument. */
export interface Described {
  brief: string;
  /** The name of its value. A switch has none. */
  placeholder?: string;
  required?: boolean;
  /** Its one-letter form. */
  short?: string;
  /** For cleat's own use, and so in no help. */
  hidden?: boolean;
  /** It is explained by `cleat help scripts`, and only named in the command's help. */
  forScripts?: boolean;
}

export interface CommandHelp {
  brief: string;
  /** Paragraphs, with an empty line between them. */
  details?: string;
  examples: string[];
  /** The forms of the call, where the arguments alone do not show them. */
  usage?: string[];
  flags: Record<string, Described>;
  args?: Described[];
  /** The one argument may be given any number of times. */
  variadic?: boolean;
}

type Entries = Record<string, { help: CommandHelp | GroupHelp }>;

export interface GroupHelp {
  brief: string;
  /** The commands, under their headings. */
  sections: Record<string, Entries>;
  /** The commands that only `cleat help scripts` lists. */
  forScripts?: Entries;
  aliases?: Record<string, string>;
  examples: string[];
  /** The last lines of the page. */
  more?: string;
}

type Row = [name: string, text: string];

const WIDTH = 96;

export function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function prose(text = ""): string {
  return text && wrap(text, WIDTH).join("\n");
}

function block(title: string, lines: string[]): string {
  return lines.length ? [title, ...lines].join("\n  ") : "";
}

function rows(title: string, list: Row[]): string {
  const width = Math.max(0, ...list.map(([name]) => name.length)) + 2;
  const lines = list.flatMap(([name, text]) =>
    wrap(text, WIDTH - width - 2).map((line, i) => (i ? "" : name).padEnd(width) + line)
  );
  return block(title, lines);
}

function page(...parts: string[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function flagRow([key, { short, placeholder, brief }]: [string, Described]): Row {
  return [[short && `-${short},`, flagName(key), placeholder].filter(Boolean).join(" "), brief];
}

/** `words` are those that lead to the command, from `cleat` on. */
export function commandPage(words: readonly string[], help: CommandHelp): string {
  const { brief, details, examples, args = [], variadic } = help;
  const flags = Object.entries(help.flags).filter(([, { hidden }]) => !hidden);
  const own = flags.filter(([, { forScripts }]) => !forScripts);
  const others = flags.filter((flag) => !own.includes(flag)).map(([key]) => flagName(key));
  const plainUsage = [
    ...args.map(({ placeholder, required }) => {
      const word = `<${placeholder}>${variadic ? "..." : ""}`;
      return required ? word : `[${word}]`;
    }),
    ...own.filter(([, { required }]) => required).map((flag) => flagRow(flag)[0]),
    ...own.some(([, { required }]) => !required) ? ["[flags]"] : [],
  ].join(" ");
  return page(
    `${brief}.`,
    block("EXAMPLES", examples),
    block("USAGE", (help.usage ?? [plainUsage]).map((form) => [...words, form].join(" ").trim())),
    prose(details),
    rows("ARGUMENTS AND FLAGS", [
      ...args.map(({ placeholder, brief }): Row => [`<${placeholder}>`, brief]),
      ...own.map(flagRow),
    ]),
    prose(`\`cleat help scripts\` explains ${others.join(", ")}.`),
  );
}

export function groupPage({ brief, sections, aliases = {}, examples, more }: GroupHelp): string {
  const width = Math.max(
    ...Object.values(sections).flatMap(Object.keys).map(({ length }) => length),
  );
  const row = ([name, { help }]: [string, Entries[string]]): Row => {
    const alias = Object.keys(aliases).find((each) => aliases[each] === name);
    return [name.padEnd(width), `${help.brief}${alias ? ` (or ${alias})` : ""}`];
  };
  return page(
    `${brief}.`,
    ...Object.entries(sections).map(([title, own]) => rows(title, Object.entries(own).map(row))),
    block("EXAMPLES", examples),
    more ?? "",
  );
}

/** Every command and group below `group`, each before those that it holds. */
export function entriesOf(
  group: GroupHelp,
): { name: string; help: CommandHelp | GroupHelp; forScripts: boolean }[] {
  const all: Entries = Object.assign({}, ...Object.values(group.sections), group.forScripts);
  return Object.entries(all).flatMap(([name, { help }]) => [
    { name, help, forScripts: name in (group.forScripts ?? {}) },
    ..."sections" in help
      ? entriesOf(help).map((entry) => ({ ...entry, name: `${name} ${entry.name}` }))
      : [],
  ]);
}

function jobsPage(): string {
  return page(
    prose(
      "A job is a conversation with an agent, a workspace, or both, under a name that you choose. A workspace is a git worktree that cleat has made.",
    ),
    block("EXAMPLES", [
      "cleat open fix-auth -w    # starts the job fix-auth, in a workspace of the same name",
      "cleat go fix-auth",
      "cleat diff shop/fix-auth",
      "cleat stop 7vnq0",
    ]),
    rows("WHERE A COMMAND TAKES <job>, GIVE ANY OF THESE", [
      ["fix-auth", "The name of the job or of its workspace"],
      ["shop/fix-auth", "The JOB that `cleat ls` prints, which begins with the project"],
      [".", "The path of its workspace"],
      ["7vnq0", "The ID that a table prints. Use it for a conversation that has no name"],
      ["8d35b725", "The agent's own id for the conversation, or its first 8 characters"],
      ["build:fix-auth", "Any of these on the machine that ssh knows as build"],
    ]),
    prose(
      "Names belong to a project, which is a git checkout with its worktrees, or a folder outside git. A bare name means the job of the project that you are in. If that project has no such job, cleat looks in your other projects, and lists the choices if there are several. Inside git, `open` and `workspace remove` look in another project only if you name it.",
    ),
  );
}

function scriptsPage(root: GroupHelp): string {
  const entries = entriesOf(root);
  const flags = entries.flatMap(({ help }) => "flags" in help ? Object.entries(help.flags) : [])
    .filter(([, { forScripts }]) => forScripts);
  return page(
    "Commands and flags for scripts, orchestrators and hooks.",
    block("EXAMPLES", [
      'cleat open review --prompt "Review the last commit" --timeout 10m --json',
      "cleat wait fix-auth && cleat last fix-auth",
      "cleat workspace ensure --key login --external-id TICKET-7 --remote origin --json",
      "cleat install --on prompt -- cleat once style --file STYLE.md",
    ]),
    prose(
      'A command exits 0, or 1 with a message on stderr. With --json it prints its result as JSON, and a failure as {"error": {"code", "message", "retryable"}}. Later releases may add fields and codes, and take none away. JSON calls a row of `cleat ls` an episode: one stretch of a conversation, from a start or a resume to an end.',
    ),
    rows(
      "COMMANDS",
      entries.filter(({ forScripts }) => forScripts).map(({ name, help }) => [name, help.brief]),
    ),
    rows("FLAGS", [...new Map(flags.map(flagRow))]),
    "Each command's help says which of these flags it takes.",
  );
}

/** The pages of `cleat help` that are no command's. */
export const TOPICS: Map<string, (root: GroupHelp) => string> = new Map([
  ["jobs", jobsPage],
  ["scripts", scriptsPage],
]);
