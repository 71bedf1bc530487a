import { ifReadable } from "../../system/error.ts";
import { listDir } from "../../system/files.ts";
import { realPath, resolve } from "../../system/path.ts";
import { machineConfigDir } from "../../system/platform.ts";
import type { Inbound } from "../adapter.ts";
import { readObject } from "../common/client_files.ts";

const SETTING = "crossSessionInbound";
const MANAGED_DIR = machineConfigDir({ linux: "claude-code", other: "ClaudeCode" });

/** The strictest of the company's, the user's and the project's settings counts. Claude Code takes a word that it does not know for `hold`. */
export function inbound(
  configDir: string,
  project: string,
  managedDir = MANAGED_DIR,
): Inbound | undefined {
  const dropIns = resolve(managedDir, "managed-settings.d");
  const found = [
    resolve(managedDir, "managed-settings.json"),
    ...(ifReadable(() => listDir(dropIns, ".json")) ?? []).filter((name) => !name.startsWith("."))
      .sort().map((name) => resolve(dropIns, name)),
    resolve(configDir, "settings.json"),
    resolve(project, ".claude/settings.json"),
    resolve(project, ".claude/settings.local.json"),
  ].map((path) => ({ path, value: readObject(realPath(path))[SETTING] }))
    .filter(({ value }) => value !== undefined && value !== "accept");
  const strictest = found.find(({ value }) => value === "refuse") ?? found[0];
  return strictest && {
    refuses: strictest.value === "refuse",
    reason: `${SETTING} is ${JSON.stringify(strictest.value)} in ${strictest.path}`,
  };
}
