import { dump, load } from "js-yaml";
import type { Codec } from "./record.ts";

/** Code on the hook path gets this through `loadYaml`. */
export const yaml: Codec = {
  name: "YAML",
  parse: (text) => load(text),
  stringify: (value) => dump(value, { lineWidth: -1 }),
};
