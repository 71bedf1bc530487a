// What cleat says to a command line that it cannot read.
import {
  AliasNotFoundError,
  ArgumentParseError,
  type Command,
  FlagNotFoundError,
  UnexpectedFlagError,
  UnexpectedPositionalError,
  UnsatisfiedFlagError,
  UnsatisfiedPositionalError,
} from "@stricli/core";
import { messageOf, quoted } from "../system/error.ts";
import type { Context } from "./context.ts";

/** Whoever has mistyped is never led to one of these. */
const DESTRUCTIVE =
  /(^| )(clear|end|forget|gc|merge|prune|remove|retire|rm|stop|uninstall|--empty|--force|--purge|--no-teardown)$/;

function hint(guesses: readonly string[]): string {
  const guess = guesses.length === 1 && guesses[0].replaceAll("`", "");
  return guess && !DESTRUCTIVE.test(guess) ? ` (did you mean \`${guess}\`?)` : "";
}

export function noSuchCommand(typed: string, guesses: readonly string[]): string {
  if (typed.startsWith("-")) return "Give a command before any flag";
  return `There is no command ${quoted(typed)}${hint(guesses)}`;
}

/** Where an argument too many may belong. */
function placeOfExtra(command: Command<Context>): string {
  if (command.usesFlag("say", "original")) return ". A prompt goes after --say";
  return / -- /.test(command.fullDescription!) ? ". A command goes after --" : "";
}

export function misuse(error: unknown, command: Command<Context>): string {
  if (error instanceof FlagNotFoundError) {
    // The library takes `--no-x` for `--x`, which is its opposite.
    const guesses = error.corrections.filter((name) => error.input !== `no-${name}`);
    return `There is no flag --${error.input}${hint(guesses.map((name) => `--${name}`))}`;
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
