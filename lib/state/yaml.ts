import { dump, load } from "js-yaml";
import type { Codec } from "./record.ts";

/** It is slow to load, so code on the hook path imports it only when it is needed. */
export const yaml: Codec = {
  name: "YAML",
  parse: (text) => load(text),
  stringify: (value) => dump(value, { lineWidth: -1 }),
};
