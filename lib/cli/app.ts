import { type Application, buildApplication, run, text_en } from "@stricli/core";
import config from "../../deno.json" with { type: "json" };
import { usage } from "../base/error.ts";
import { hideLineEnds } from "./command.ts";
import { completions } from "./commands/completions.ts";
import { doctor } from "./commands/doctor.ts";
import { episode } from "./commands/episode.ts";
import { find } from "./commands/find.ts";
import { gc } from "./commands/gc.ts";
import { hook, offer, once } from "./commands/hook_help.ts";
import { install, uninstall } from "./commands/install.ts";
import { ledger } from "./commands/ledger.ts";
import { log } from "./commands/log.ts";
import { ls } from "./commands/ls.ts";
import { name } from "./commands/name.ts";
import { open } from "./commands/open.ts";
import { resume } from "./commands/resume.ts";
import { rules } from "./commands/rules.ts";
import { show } from "./commands/show.ts";
import { go } from "./commands/go.ts";
import { stop } from "./commands/stop.ts";
import { wait } from "./commands/wait.ts";
import { watch } from "./commands/watch.ts";
import { workspace } from "./commands/workspace/mod.ts";
import { Context } from "./context.ts";
import { helpOf } from "./help.ts";
import { misuse, noSuchCommand } from "./mistakes.ts";
import { follow, group } from "./pages.ts";
import { startUp } from "./startup.ts";

const root = group({
  brief: "Keep track of your coding agents",
  sections: {
    "EVERY DAY": { ls, go, open, resume, find, workspace },
    "WATCH AND LOOK BACK": { watch, wait, stop, show, log, name },
    "SET UP": {
      install,
      uninstall,
      doctor,
      rules,
      completions: completions(() => buildApp(() => "")),
      gc,
    },
    "FOR HOOKS AND SCRIPTS": { once, offer, hook, ledger, episode },
  },
  aliases: { ws: "workspace" },
  examples: ["cleat help open"],
});

/** `onMisuse` takes what the library would print itself, so that `--json` covers that too. */
function buildApp(onMisuse: (error: unknown) => string): Application<Context> {
  return buildApplication(root, {
    name: "cleat",
    scanner: { caseStyle: "allow-kebab-for-camel" },
    documentation: { caseStyle: "convert-camel-to-kebab" },
    localization: { text: { ...text_en, exceptionWhileParsingArguments: onMisuse } },
  });
}

const HELP = ["--help", "-h", "--help-all", "--helpAll", "-H"];

async function runWords(given: string[], context: Context): Promise<void> {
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
    const app = buildApp((error) => {
      problems.push(misuse(page, error));
      return "";
    });
    await run(app, words.map(hideLineEnds), context);
    stderr.write = write;
  }
  if (problems.length) throw usage(`${problems[0]}. See \`${["cleat help", ...path].join(" ")}\``);
}

export async function runApp(given: string[]): Promise<number> {
  const args = startUp(given);
  const split = args.indexOf("--");
  const own = split < 0 ? args : args.slice(0, split);
  const context = new Context(split < 0 ? undefined : args.slice(split + 1), {
    json: own.includes("--json"),
  });
  await runWords(own, context).catch((error) => context.fail(error));
  return context.process.exitCode;
}
