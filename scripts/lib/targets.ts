import type { Os } from "../../lib/system/platform.ts";
import { programFlags } from "./bundle.ts";

export const TARGETS: Record<string, Os> = {
  "x86_64-unknown-linux-gnu": "linux",
  "aarch64-unknown-linux-gnu": "linux",
  "x86_64-apple-darwin": "darwin",
  "aarch64-apple-darwin": "darwin",
  "x86_64-pc-windows-msvc": "windows",
};

export function binaryName(target: string, stateDir?: string): string {
  return `cleat-${stateDir ? "hook-" : ""}${target}${TARGETS[target] === "windows" ? ".exe" : ""}`;
}

/** The flags of `deno compile`, to run in the bundle's folder. */
export function compileArgs(target: string, stateDir?: string): string[] {
  const os = TARGETS[target];
  if (!os) {
    throw new Error(`There is no target ${target}: use one of ${Object.keys(TARGETS).join(", ")}`);
  }
  // A permission flag cannot hold a comma, and the path must mean the same from any directory.
  const shape = os === "windows" ? /^[A-Za-z]:[\\/][^,]+$/ : /^\/[^,]+$/;
  if (stateDir !== undefined && !shape.test(stateDir)) {
    throw new Error(`--state-dir must be an absolute path on ${os}, with no comma`);
  }
  return ["--target", target, "--no-check", ...programFlags(os, stateDir)];
}
