// The table of commands. The argument library routes a command line through it, and prints the help.
import { type Application, buildApplication, help, run, text_en, version } from "@stricli/core";
import config from "../../deno.json" with { type: "json" };
import { hasCode, usage } from "../system/error.ts";
import { type Declared, type Group, group, hideLineEnds } from "./command.ts";
import { completions } from "./commands/completions.ts";
import { doctor } from "./commands/doctor.ts";
import { episode } from "./commands/episode.ts";
import { find } from "./commands/find.ts";
import { gc } from "./commands/gc.ts";
import { hook, offer, once } from "./commands/hook_help.ts";
import { install, uninstall } from "./commands/install.ts";
import { last } from "./commands/last.ts";
import { ledger } from "./commands/ledger.ts";
import { log } from "./commands/log.ts";
import { ls } from "./commands/ls.ts";
import { name } from "./commands/name.ts";
import { open } from "./commands/open.ts";
import { resume } from "./commands/resume.ts";
import { rules } from "./commands/rules.ts";
import { runHook } from "./commands/run_hook.ts";
import { show } from "./commands/show.ts";
import { go } from "./commands/go.ts";
import { stop } from "./commands/stop.ts";
import { tell } from "./commands/tell.ts";
import { wait } from "./commands/wait.ts";
import { watch } from "./commands/watch.ts";
import { diff } from "./commands/workspace/diff.ts";
import { merge } from "./commands/workspace/merge.ts";
import { workspace } from "./commands/workspace/mod.ts";
import { Context } from "./context.ts";
import { restoreVariables } from "./environment.ts";
import { TOPICS } from "./help.ts";
import { serveRequest } from "./hosts/serve.ts";
import { misuse, noSuchCommand } from "./mistakes.ts";

export const root: Group = group({
  brief: "Keep track of your coding agents",
  sections: {
    "EVERY DAY": { open, ls, go, tell, diff, merge, find, resume },
    "NOW AND THEN": { wait, last, show, stop, watch, log, name, workspace },
    "SET UP": { install, uninstall, doctor, rules, completions: completions(buildApp), gc },
  },
  forScripts: { once, offer, hook, "run-hook": runHook, ledger, episode },
  aliases: { ws: "workspace" },
  examples: [
    "cleat install --messages",
    'cleat open fix-auth -w -d --say "Fix the token refresh"',
    "cleat ls --watch",
    'cleat merge fix-auth --commit "Fix the token refresh" --stop -- npm test',
  ],
  more: "More: cleat help <command>, cleat help jobs, cleat help scripts, cleat --version",
});

/** A command line that cannot be read throws, so that `--json` covers that too. */
function buildApp(firstWord = ""): Application<Context> {
  let path: readonly string[] = root.getRoutingTargetForInput(firstWord) ? [firstWord] : [];
  let command: Declared;
  const refuse = (problem: string): never => {
    throw usage(`${problem}. See \`${["cleat help", ...path].join(" ")}\``);
  };
  const formatting = {
    caseStyle: "convert-camel-to-kebab",
    useAliasInUsageLine: false,
    onlyRequiredInUsageLine: false,
  } as const;
  const weights = { insertion: 1, deletion: 1, substitution: 1, transposition: 1 };
  return buildApplication(root, {
    name: "cleat",
    scanner: { caseStyle: "allow-kebab-for-camel", distanceOptions: { threshold: 1, weights } },
    localization: {
      text: {
        ...text_en,
        noCommandRegisteredForInput({ input, corrections }): string {
          return refuse(noSuchCommand(root.help, path, input, corrections));
        },
        exceptionWhileParsingArguments(error): string {
          // The library catches the refusal, and comes here with it once more.
          if (hasCode(error, "usage")) throw error;
          return refuse(misuse(error, command));
        },
      },
    },
  }, {
    help: help({ brief: "Print this help", defaultForRouteMap: true, hidden: true, formatting }),
    version: version({ brief: "Print the version", info: { currentVersion: config.version } }),
    place: {
      hooks: {
        "command:start"({ result: { prefix, target } }): void {
          path = prefix.slice(1);
          command = target as Declared;
        },
      },
    },
  });
}

export async function runApp(args: string[]): Promise<number> {
  restoreVariables();
  return await serveRequest((words, input) => runWords(words, { input })) ?? await runWords(args);
}

async function runWords(args: string[], asked?: Context["asked"]): Promise<number> {
  const split = args.indexOf("--");
  const own = split < 0 ? args : args.slice(0, split);
  const context = new Context(split < 0 ? undefined : args.slice(split + 1), {
    json: own.includes("--json"),
  });
  context.asked = asked;
  const topic = own[0] === "help" && TOPICS.get(own[1]);
  if (topic) {
    context.process.stdout.write(topic(root.help));
    return 0;
  }
  const words = own[0] === "help" ? [...own.filter((word) => word !== "help"), "--help"] : own;
  await run(buildApp(words[0]), words.map(hideLineEnds), context).catch((error) =>
    context.fail(error)
  );
  return context.process.exitCode;
}
