// It needs both the workspaces and the launcher.
import { open } from "../commands/open.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ open }, given);
}
