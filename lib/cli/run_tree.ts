// Reads a command line against a tree of commands.
import { type Application, buildApplication, type RouteMap, run, text_en } from "@stricli/core";
import config from "../../deno.json" with { type: "json" };
import { usage } from "../base/error.ts";
import { hideLineEnds } from "./command.ts";
import { Context } from "./context.ts";
import { helpOf } from "./help.ts";
import { misuse, noSuchCommand } from "./mistakes.ts";
import { follow, group, type Route } from "./pages.ts";
import { startUp } from "./startup.ts";

/** `onMisuse` takes what the library would print itself, so that `--json` covers that too. */
export function buildApp(root: Route, onMisuse: (error: unknown) => string): Application<Context> {
  return buildApplication(root as RouteMap<Context>, {
    name: "cleat",
    scanner: { caseStyle: "allow-kebab-for-camel" },
    documentation: { caseStyle: "convert-camel-to-kebab" },
    localization: { text: { ...text_en, exceptionWhileParsingArguments: onMisuse } },
  });
}

const HELP = ["--help", "-h", "--help-all", "--helpAll", "-H"];

async function runWords(root: Route, given: string[], context: Context): Promise<void> {
  const words = given[0] === "help" ? [...given.slice(1), "--help"] : given;
  const { page, path, rest } = follow(root, words);
  const wantsHelp = rest.some((word) => HELP.includes(word));
  const problems: string[] = [];
  if (page.sections && rest[0] && !rest[0].startsWith("-")) {
    problems.push(noSuchCommand(page, rest[0]));
  } else if (wantsHelp || (page.sections && !rest.length)) context.print(...helpOf(path, page));
  else if (["--version", "-v"].includes(words[0])) context.print(config.version);
  else if (page.sections) problems.push("Give a command before any flag");
  else {
    const { stderr } = context.process;
    const write = stderr.write;
    stderr.write = (text) => problems.length ? undefined : write(text);
    const app = buildApp(root, (error) => {
      problems.push(misuse(page, error));
      return "";
    });
    await run(app, words.map(hideLineEnds), context);
    stderr.write = write;
  }
  if (problems.length) throw usage(`${problems[0]}. See \`${["cleat help", ...path].join(" ")}\``);
}

export async function runTree(root: Route, given: string[]): Promise<number> {
  const args = startUp(given);
  const split = args.indexOf("--");
  const own = split < 0 ? args : args.slice(0, split);
  const context = new Context(split < 0 ? undefined : args.slice(split + 1), {
    json: own.includes("--json"),
  });
  await runWords(root, own, context).catch((error) => context.fail(error));
  return context.process.exitCode;
}

/** For a bundle that holds only some commands, and is started for those alone. */
export function runAmong(routes: Record<string, Route>, given: string[]): Promise<number> {
  return runTree(group({ brief: "", examples: [], sections: { routes } }), given);
}
