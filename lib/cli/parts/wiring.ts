// These need the readers of the agents' settings.
import { doctor } from "../commands/doctor.ts";
import { install, uninstall } from "../commands/install.ts";
import { rules } from "../commands/rules.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ doctor, install, uninstall, rules }, given);
}
