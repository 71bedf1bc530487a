import { resolve } from "../../system/path.ts";
import {
  type ConfigCheck,
  disabledBy,
  ownHandlers,
  parseSettings,
  refusal,
  switchedOff,
  valueAt,
} from "../config_check.ts";

export const configCheck: ConfigCheck = {
  problems({ configDir, project, read, runsCleat }) {
    const paths = [resolve(configDir, "settings.json"), resolve(project, ".gemini/settings.json")];
    const layers = [...new Set(paths)].map((path) => parseSettings(path, read(path), ["comment"]));
    const names = layers.flatMap((layer) => ownHandlers(layer, runsCleat))
      .map(({ name, command }) => name || command);
    const listed = layers.flatMap(({ path, settings }) => {
      const list = valueAt(settings, "hooksConfig", "disabled");
      const off = names.filter((name) => Array.isArray(list) && list.includes(name));
      if (!off.length) return [];
      return {
        ...disabledBy("hooksConfig.disabled", path),
        fix: "Take cleat's hooks off that list",
        isPartial: off.length < names.length,
      };
    });
    return [
      ...layers.flatMap((layer) =>
        refusal(
          "Gemini CLI does not start with",
          layer,
          "Edit it until it is JSON, in which comments are allowed",
        )
      ),
      ...switchedOff(layers, "hooksConfig.enabled", false),
      ...listed,
    ];
  },
};
