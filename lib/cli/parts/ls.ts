// A status bar runs it every few seconds, and a long list repays a compiler.
import { ls } from "../commands/ls.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ ls }, given);
}
