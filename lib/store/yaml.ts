import { dump, load } from "js-yaml";
import type { Codec } from "./record.ts";

/** Slow to load. Code on the hook path imports this lazily, and never under a lock. */
export const yaml: Codec = {
  name: "YAML",
  parse: (text) => load(text),
  stringify: (value) => dump(value, { lineWidth: -1 }),
};
