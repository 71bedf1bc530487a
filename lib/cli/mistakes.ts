// What cleat says to a command line that it cannot read.
import {
  AliasNotFoundError,
  ArgumentParseError,
  FlagNotFoundError,
  UnexpectedFlagError,
  UnexpectedPositionalError,
  UnsatisfiedFlagError,
  UnsatisfiedPositionalError,
} from "@stricli/core";
import { messageOf, quoted } from "../system/error.ts";
import type { Declared } from "./command.ts";
import { entriesOf, type GroupHelp } from "./help.ts";

/** Each command, with what people call it who know other tools. */
const OTHER_NAMES: Record<string, string[]> = {
  "ls": ["list", "status", "ps"],
  "ls --watch": ["board", "top"],
  "open": ["new", "start", "run", "create", "add"],
  "go": ["attach", "switch"],
  "tell": ["send", "say", "message"],
  "stop": ["kill"],
  "find": ["search", "grep"],
  "log": ["history"],
  "install": ["init", "setup"],
  "--version": ["version"],
  "help jobs": ["job", "jobs"],
  "workspace": ["worktree"],
  "workspace list": ["workspace status"],
  "workspace ensure": ["workspace add", "workspace new", "workspace create"],
  "workspace ensure --restore": ["restore", "workspace restore"],
  "workspace remove": ["rm", "delete", "workspace delete"],
  "name list": ["name ls"],
  "name forget": ["name rm", "name remove", "name delete"],
};

function hint(guesses: readonly string[]): string {
  if (!guesses.length) return "";
  return ` (did you mean ${guesses.map((guess) => `\`${guess}\``).join(" or ")}?)`;
}

/** `group` leads to where the word was looked for. `similar` are the commands there that are spelt alike. */
export function noSuchCommand(
  root: GroupHelp,
  group: readonly string[],
  typed: string,
  similar: readonly string[],
): string {
  if (typed.startsWith("-")) return "Give a command before any flag";
  const path = group.map((word) => root.aliases?.[word] ?? word);
  const whole = [...path, typed].join(" ");
  const guesses = [
    Object.keys(OTHER_NAMES).filter((name) => OTHER_NAMES[name].includes(whole)),
    entriesOf(root).map(({ name }) => name).filter((name) => name.split(" ").at(-1) === typed),
    similar.map((name) => [...path, name.replaceAll("`", "")].join(" ")),
  ].find(({ length }) => length) ?? [];
  return `There is no command ${quoted(whole)}${hint(guesses.map((name) => `cleat ${name}`))}`;
}

/** Where an argument too many may belong. */
function placeOfExtra(command: Declared): string {
  if (command.usesFlag("say", "original")) return ". A prompt goes after --say";
  if (command.help.args?.at(-1)?.placeholder === "text") return ". Put the text in quotes";
  return / -- /.test(command.help.examples.join()) ? ". A command goes after --" : "";
}

export function misuse(error: unknown, command: Declared): string {
  if (error instanceof FlagNotFoundError) {
    // The library takes `--no-x` for `--x`, which is its opposite.
    const guesses = error.corrections.filter((name) => error.input !== `no-${name}`);
    const isAgents = !guesses.length && command.usesFlag("say", "original");
    const more = isAgents ? ". The agent's own flags go after --" : "";
    return `There is no flag --${error.input}${hint(guesses.map((name) => `--${name}`))}${more}`;
  }
  if (error instanceof ArgumentParseError) {
    const { externalFlagNameOrPlaceholder: name, input, exception } = error;
    // Only the library's own parser, for a switch, throws one of these.
    if (exception instanceof SyntaxError) return `--${name} takes no value`;
    const place = command.usesFlag(name, "allow-kebab-for-camel") ? `--${name}` : `<${name}>`;
    return `Cannot use ${quoted(input)} for ${place}: ${messageOf(exception)}`;
  }
  if (error instanceof UnsatisfiedFlagError) {
    const { externalFlagName: name, nextFlagName } = error;
    return `Give --${name} a value${nextFlagName ? `, with = before one that begins with -` : ""}`;
  }
  if (error instanceof AliasNotFoundError) return `There is no flag -${error.input}`;
  if (error instanceof UnexpectedFlagError) return `Give --${error.externalFlagName} only once`;
  if (error instanceof UnsatisfiedPositionalError) return `Give <${error.placeholder}>`;
  if (error instanceof UnexpectedPositionalError) {
    if (/^--[\w-]+=$/.test(error.input)) return `Give ${error.input.slice(0, -1)} a value`;
    return `${quoted(error.input)} is one argument too many${placeOfExtra(command)}`;
  }
  return messageOf(error);
}
