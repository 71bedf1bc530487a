// Scripts run it in loops.
import { workspace } from "../commands/workspace/mod.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ workspace, ws: workspace }, given);
}
