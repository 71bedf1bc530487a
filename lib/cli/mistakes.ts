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
import { messageOf, quoted } from "../base/error.ts";
import { flagName } from "./help.ts";
import { type Page, pageOf, routesOf } from "./pages.ts";

/** Whoever has mistyped is never led to one of these. */
const DESTRUCTIVE =
  /^(clear|end|forget|gc|merge|prune|remove|retire|rm|stop|uninstall|--empty|--purge|--no-teardown)$/;

/** One slip away: a letter too many, too few, wrong or swapped. */
function isSlip(typed: string, word: string): boolean {
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) at++;
  const [a, b] = [typed.slice(at), word.slice(at)];
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) ||
    a[1] + a[0] + a.slice(2) === b;
}

function suggestion(typed: string, words: string[]): string | undefined {
  const letters = typed.replace(/^-+/, "").length;
  const close = words.filter((word) =>
    (letters > 1 && isSlip(typed, word)) || (letters > 2 && word.startsWith(typed))
  );
  return close.length === 1 && !DESTRUCTIVE.test(close[0]) ? close[0] : undefined;
}

function hint(guess: string | undefined): string {
  return guess ? ` (did you mean \`${guess}\`?)` : "";
}

export function noSuchCommand(page: Page, typed: string): string {
  const routes = routesOf(page);
  const owners = Object.keys(routes).filter((name) =>
    Object.hasOwn(routesOf(pageOf(routes[name])), typed)
  );
  const below = owners.length === 1 && !DESTRUCTIVE.test(typed)
    ? `${owners[0]} ${typed}`
    : undefined;
  return `There is no command ${quoted(typed)}${
    hint(below ?? suggestion(typed, Object.keys(routes)))
  }`;
}

export function misuse({ flags = {}, args = [], usage }: Page, error: unknown): string {
  const valueOf = (name: string) =>
    Object.entries(flags).find(([field]) => flagName(field) === `--${name}`)?.[1].placeholder;
  if (error instanceof FlagNotFoundError) {
    const typed = `--${error.input}`;
    return `There is no flag ${typed}${hint(suggestion(typed, Object.keys(flags).map(flagName)))}`;
  }
  if (error instanceof ArgumentParseError) {
    const { externalFlagNameOrPlaceholder: name, input, exception } = error;
    const isArgument = args.some(({ placeholder }) => placeholder === name);
    if (!isArgument && !valueOf(name)) return `--${name} takes no value`;
    return `Cannot use ${quoted(input)}${isArgument ? "" : ` for --${name}`}: ${
      messageOf(exception)
    }`;
  }
  if (error instanceof UnsatisfiedFlagError) {
    const { externalFlagName: name, nextFlagName } = error;
    return `Give --${name} ${valueOf(name)}${
      nextFlagName ? `, with = before a value that begins with -` : ""
    }`;
  }
  if (error instanceof AliasNotFoundError) return `There is no flag -${error.input}`;
  if (error instanceof UnexpectedFlagError) return `Give --${error.externalFlagName} only once`;
  if (error instanceof UnsatisfiedPositionalError) return `Give <${error.placeholder}>`;
  if (error instanceof UnexpectedPositionalError) {
    const place = usage?.[0].match(/\[--say TEXT\]/)
      ? ". A prompt goes after --say"
      : usage?.[0].includes("-- ")
      ? ". A command goes after --"
      : "";
    return `${quoted(error.input)} is one argument too many${place}`;
  }
  return messageOf(error);
}
