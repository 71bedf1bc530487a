import { resolve } from "../../system/path.ts";
import { type ConfigCheck, parseSettings, switchedOff } from "../config_check.ts";

export const configCheck: ConfigCheck = {
  problems({ configDir, project, read }) {
    const paths = [resolve(configDir, "settings.json"), resolve(project, ".qwen/settings.json")];
    const layers = [...new Set(paths)].map((path) => parseSettings(path, read(path), ["comment"]));
    return switchedOff(layers, "disableAllHooks", true);
  },
};
