// These need neither git nor the agents' settings.
import { episode } from "../commands/episode.ts";
import { go } from "../commands/go.ts";
import { ledger } from "../commands/ledger.ts";
import { log } from "../commands/log.ts";
import { name } from "../commands/name.ts";
import { resume } from "../commands/resume.ts";
import { show } from "../commands/show.ts";
import { stop } from "../commands/stop.ts";
import { wait } from "../commands/wait.ts";
import { watch } from "../commands/watch.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ episode, go, ledger, log, name, resume, show, stop, wait, watch }, given);
}
