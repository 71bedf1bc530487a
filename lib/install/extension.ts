// The file beside a client's hooks that wakes it for `cleat tell`. It is there exactly while those
// hooks have `--messages`.
import { readConfig } from "../agents/config_file.ts";
import { Failure } from "../system/error.ts";
import { dirname, resolve } from "../system/path.ts";
import type { InstallRequest, Plan, Target } from "./plan.ts";

export function extensionPathOf({ adapter, path }: Target): string | undefined {
  const { extension } = adapter.wiring;
  return extension && resolve(dirname(path), extension.file);
}

/** What follows from the plan for the hooks, if the extension is there or should be. */
export function planExtension(hooks: Plan, { self, isShared }: InstallRequest): Plan[] {
  const { adapter } = hooks;
  const [{ extension }, path] = [adapter.wiring, extensionPathOf(hooks)];
  if (!extension || !path) return [];
  const entry = adapter.wiring.readWiring({ path: hooks.path, text: hooks.after, isShared }, self)
    .find(({ options, writtenBy }) => options.messages && writtenBy !== "user");
  const [before, after] = [readConfig(path), entry && extension.text(entry.options)];
  const isOwn = before?.includes(extension.header);
  if (after === undefined) return isOwn ? [{ adapter, path, before, todo: [] }] : [];
  if (before && !isOwn) {
    throw new Failure("bad_config", `Cannot replace ${path}: cleat did not write it`, {
      fix: "Move it away",
    });
  }
  // Git may have checked a project's copy out with other line ends.
  const isSame = before?.replaceAll("\r\n", "\n") === after;
  const todo = before ? [] : [extension.afterInstall];
  return [{ adapter, path, before, after: isSame ? before : after, todo }];
}
