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
import { group, type Route } from "./pages.ts";
import { buildApp, runTree } from "./run_tree.ts";

const root: Route = group({
  brief: "Keep track of your coding agents",
  sections: {
    "EVERY DAY": { ls, go, open, resume, find, workspace },
    "WATCH AND LOOK BACK": { watch, wait, stop, show, log, name },
    "SET UP": {
      install,
      uninstall,
      doctor,
      rules,
      completions: completions(() => buildApp(root, () => "")),
      gc,
    },
    "FOR HOOKS AND SCRIPTS": { once, offer, hook, ledger, episode },
  },
  aliases: { ws: "workspace" },
  examples: ["cleat help open"],
});

export function runApp(given: string[]): Promise<number> {
  return runTree(root, given);
}
