import { processEnv } from "../base/platform.ts";
import { startFlags } from "./permissions.ts";

/** The words that start this same cleat from anywhere, with nothing on PATH. */
export function thisProgram(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const launcher = processEnv("CLEAT_LAUNCHER");
  if (launcher) return [launcher];
  return [Deno.execPath(), "run", "--quiet", ...startFlags(Deno.build.os), Deno.mainModule];
}
