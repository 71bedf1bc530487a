// How Codex's sandbox is told of more folders. It has two ways, and each has a catch. With `--add-dir`
// its interface refuses to start under a read-only sandbox, as in a project that is not trusted yet.
// The setting `writable_roots` is ignored there, but takes the place of the user's own list.
import { ifReadable } from "../../system/error.ts";
import { listDir, readText } from "../../system/files.ts";
import { dirname } from "../../system/path.ts";
import { homeDir, processEnv } from "../../system/platform.ts";
import { wiring } from "./wiring.ts";

/** The user's settings and profiles, and those of `cwd` and each folder above it. */
function settingsFiles(cwd: string): string[] {
  const own = wiring.configDir(processEnv, homeDir() ?? "");
  const files = (ifReadable(() => listDir(own, "config.toml")) ?? []).map((name) =>
    `${own}/${name}`
  );
  for (let dir = cwd; dirname(dir) !== dir; dir = dirname(dir)) {
    files.push(`${dir}/.codex/config.toml`);
  }
  return files;
}

/** The flags that add `folders` to what the sandbox may write, if it may write at all. */
export function writableFlags(
  { cwd, folders }: { cwd: string; folders: string[] },
  given: string[],
): string[] {
  if (given.some((word) => /read-only"?$/.test(word))) return [];
  const texts = settingsFiles(cwd).map((path) => ifReadable(() => readText(path)) ?? "");
  const hasOwnList = [...given, ...texts].some((text) => /^[^#\n]*writable_roots/m.test(text));
  if (hasOwnList) return folders.map((folder) => `--add-dir=${folder}`);
  return [`--config=sandbox_workspace_write.writable_roots=${JSON.stringify(folders)}`];
}
