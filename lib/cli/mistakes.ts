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

/** `extra` says where an argument too many may belong. */
export function misuse(error: unknown, extra = ""): string {
  if (error instanceof FlagNotFoundError) {
    return `There is no flag --${error.input}${hint(error.corrections.map((name) => `--${name}`))}`;
  }
  if (error instanceof ArgumentParseError) {
    const { externalFlagNameOrPlaceholder: name, input, exception } = error;
    // Only the library's own parser, for a switch, throws one of these.
    if (exception instanceof SyntaxError) return `--${name} takes no value`;
    return `Cannot use ${quoted(input)} for ${name.startsWith("<") ? "" : "--"}${name}: ${
      messageOf(exception)
    }`;
  }
  if (error instanceof UnsatisfiedFlagError) {
    const { externalFlagName: name, nextFlagName } = error;
    return `Give --${name} a value${nextFlagName ? `, with = before one that begins with -` : ""}`;
  }
  if (error instanceof AliasNotFoundError) return `There is no flag -${error.input}`;
  if (error instanceof UnexpectedFlagError) return `Give --${error.externalFlagName} only once`;
  if (error instanceof UnsatisfiedPositionalError) return `Give ${error.placeholder}`;
  if (error instanceof UnexpectedPositionalError) {
    return `${quoted(error.input)} is one argument too many${extra}`;
  }
  return messageOf(error);
}
