import type { Adapter } from "./adapter.ts";
import { findCheckout } from "../git/checkout.ts";
import { Failure } from "../system/error.ts";
import { exists, fileInfo, readBytes, remove, writeAtomic } from "../system/files.ts";
import { dirname, realPath, resolve } from "../system/path.ts";
import { type Env, homeDir, processEnv } from "../system/platform.ts";
import { findProgram } from "../system/shell.ts";
import { decodeUtf8 } from "../system/text.ts";

export type Scope = "user" | "project";

export function configDirOf({ wiring }: Adapter, env: Env = processEnv): string {
  const home = homeDir(env);
  if (!home) throw new Failure("no_home", "Cannot find the agents' settings", { fix: "Set HOME" });
  return resolve(wiring.configDir(env, home));
}

/** A name that other programs have too is no sign of the agent. */
export function isOnPath({ launch }: Adapter): boolean {
  return !launch.isAgent && findProgram(launch.program) !== undefined;
}

export function isPresent(adapter: Adapter): boolean {
  return exists(configDirOf(adapter)) || isOnPath(adapter);
}

export function configPathOf(adapter: Adapter, scope: Scope, cwd: string): string {
  if (scope === "user") return resolve(configDirOf(adapter), adapter.wiring.userFile);
  return resolve(findCheckout(cwd)?.root ?? cwd, adapter.wiring.projectFile);
}

/** The file that a config path leads to. Writing there keeps a link into a dotfiles repository. */
export function targetOf(path: string): string {
  const real = realPath(path);
  const isDangling = fileInfo(real)?.isSymlink;
  return isDangling ? realPath(resolve(dirname(real), Deno.readLinkSync(real))) : real;
}

export function readConfig(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeUtf8(path, bytes, true);
}

/** Writes a config file in one step and keeps its mode and owner. No text deletes it. */
export function writeConfig(path: string, text: string | undefined): void {
  const target = targetOf(path);
  if (text === undefined) return [target, path].forEach((each) => remove(each));
  const [info, folder] = [fileInfo(target), fileInfo(dirname(target))];
  // A rename would part it from its other names.
  if ((info?.nlink ?? 1) > 1) return Deno.writeTextFileSync(target, text);
  const mode = info?.mode ? info.mode & 0o7777 : undefined;
  // Under sudo, or in a Dockerfile, the user could no longer read it.
  writeAtomic(target, text, { mode, owner: info ?? folder, durable: folder !== undefined });
}
