// A set-up that came with the repository is never run. Its user is shown the line that adopts it.
import type { SetupFile } from "../../agents/adapter.ts";
import { adapters } from "../../agents/all.ts";
import { tolerate } from "../../system/error.ts";
import { isObject } from "../../system/schema.ts";
import { quote } from "../../system/shell.ts";
import type { Repository } from "../clone/repository.ts";
import { configured } from "../tree/user_command.ts";
import { readConfig } from "../../agents/config_file.ts";
import { JsonDocument } from "../../system/json_document.ts";

const CONDUCTOR: SetupFile = {
  path: "conductor.json",
  variables: {
    CONDUCTOR_ROOT_PATH: "$CLEAT_ROOT",
    CONDUCTOR_WORKSPACE_PATH: "$PWD",
    CONDUCTOR_WORKSPACE_NAME: "$CLEAT_WORKSPACE",
    CONDUCTOR_PORT: "$CLEAT_PORT",
  },
  read: ({ scripts }) =>
    isObject(scripts) ? { setup: scripts.setup, teardown: scripts.archive } : {},
};

/** One line for a POSIX shell, whatever the script holds. */
function adoption(setting: string, { variables }: SetupFile, script: string): string {
  const values = Object.entries(variables).map(([name, value]) => `${name}="${value}"`);
  const line = `export ${values.join(" ")}; ${script}`;
  const escaped = line.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  const word = /[\n\t]/.test(line)
    ? `"$(printf %b ${quote("posix", escaped)})"`
    : quote("posix", line);
  return `git config ${setting} ${word}`;
}

/** Resolves to whether it has offered a set-up. */
export async function mentionForeignSetup(
  { git, note, checkout }: Repository,
  tree: string,
): Promise<boolean> {
  let hasOffered = false;
  for (const file of [CONDUCTOR, ...adapters.flatMap(({ setupFile }) => setupFile ?? [])]) {
    const scripts = tolerate(({ message }) => note(message), () => {
      for (const path of [tree, checkout ?? tree].map((dir) => `${dir}/${file.path}`)) {
        const text = readConfig(path);
        const settings = text === undefined ? undefined : new JsonDocument(path, text).get([]);
        if (isObject(settings)) return file.read(settings);
      }
    });
    if (!scripts || await configured(git, "cleat.setup")) continue;
    for (const kind of ["setup", "teardown"] as const) {
      const script = scripts[kind];
      if (typeof script !== "string" || !script.trim()) continue;
      if (kind === "teardown" && await configured(git, "cleat.teardown")) continue;
      const line = adoption(`cleat.${kind}`, file, script.replaceAll("\r\n", "\n").trim());
      hasOffered ||= kind === "setup";
      note(
        `Did not run the ${
          kind === "setup" ? "set-up" : kind
        } in ${file.path}. If you trust it: ${line}`,
      );
    }
  }
  return hasOffered;
}
