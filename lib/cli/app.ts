import { type Application, buildApplication, buildRouteMap, run, text_en } from "@stricli/core";
import config from "../../deno.json" with { type: "json" };
import { messageOf, quoted, usage } from "../base/error.ts";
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
import { startUp } from "./startup.ts";

const root = buildRouteMap({
  routes: {
    install,
    uninstall,
    ls,
    go,
    open,
    resume,
    find,
    watch,
    wait,
    stop,
    workspace,
    rules,
    once,
    offer,
    doctor,
    log,
    show,
    episode,
    name,
    ledger,
    hook,
    gc,
    completions: completions(() => buildApp(() => {})),
  },
  docs: {
    brief: "Keep track of your coding agents",
    fullDescription: "Keep track of your coding agents.\n\nEXAMPLES\n  cleat install\n  cleat ls",
  },
});

/** `onUsageError` takes what the library would print itself, so that `--json` covers that too. */
function buildApp(onUsageError: (message: string) => void): Application<Context> {
  const report = (message: string) => (onUsageError(message), "");
  return buildApplication(root, {
    name: "cleat",
    versionInfo: { currentVersion: config.version },
    scanner: { caseStyle: "allow-kebab-for-camel" },
    documentation: { caseStyle: "convert-camel-to-kebab", onlyRequiredInUsageLine: true },
    localization: {
      text: {
        ...text_en,
        exceptionWhileParsingArguments: (error) => report(messageOf(error)),
        noCommandRegisteredForInput: ({ input, corrections: [guess] }) =>
          report(`There is no command ${quoted(input)}${guess ? ` (did you mean ${guess}?)` : ""}`),
      },
    },
  });
}

export async function runApp(given: string[]): Promise<number> {
  const args = startUp(given);
  const split = args.indexOf("--");
  const own = split < 0 ? args : args.slice(0, split);
  const context = new Context(split < 0 ? undefined : args.slice(split + 1), {
    json: own.includes("--json"),
  });
  const problems: string[] = [];
  const { stderr } = context.process;
  const write = stderr.write;
  stderr.write = (text) => problems.length ? undefined : write(text);
  await run(buildApp((message) => problems.push(message)), own.map(hideLineEnds), context);
  stderr.write = write;
  if (problems.length) context.fail(usage(`${problems[0]}. Add --help to see the usage`));
  return context.process.exitCode;
}
