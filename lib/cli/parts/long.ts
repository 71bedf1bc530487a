// These run long enough to repay a compiler.
import { find } from "../commands/find.ts";
import { gc } from "../commands/gc.ts";
import { runAmong } from "../run_tree.ts";

export function runApp(given: string[]): Promise<number> {
  return runAmong({ find, gc }, given);
}
