import { resolve } from "../../system/path.ts";
import { type ConfigCheck, disabledBy, parseSettings, refusal } from "../config_check.ts";

/** The plugin's export, down to its closing bracket. Nothing here parses JavaScript. */
const WHOLE_EXPORT = /^export (default \{.*|const Cleat\b[^]*^)\};/m;

export const configCheck: ConfigCheck = {
  problems({ configDir, project, env, files, read }) {
    const configs = [...new Set([configDir, project, resolve(project, ".opencode")])]
      .flatMap((folder) => [resolve(folder, "opencode.json"), resolve(folder, "opencode.jsonc")])
      .map((path) =>
        parseSettings(path, read(path), ["byte-order mark", "comment", "trailing comma"])
      );
    const cut = files.filter((path) => !WHOLE_EXPORT.test(read(path) ?? ""))
      .map((path) => ({ path, settings: {}, flaw: "lost its end" }));
    const isPure = /^(1|true)$/i.test(env("OPENCODE_PURE") ?? "");
    return [
      ...configs.flatMap((config) =>
        refusal("opencode does not start with", config, "Repair the file")
      ),
      ...cut.flatMap((plugin) =>
        refusal("opencode cannot load", plugin, "Run `cleat install opencode`")
      ),
      ...isPure ? [disabledBy("OPENCODE_PURE", "the environment")] : [],
    ];
  },
};
