import type { Adapter } from "../agents/adapter.ts";
import { configDirOf } from "../agents/config_file.ts";
import { ownRulesOf } from "../agents/hooks.ts";
import { tolerate } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { namesAt } from "./settings.ts";

export function loadsByUser(adapter: Adapter): string[] {
  const { field = [], userFiles = [] } = ownRulesOf(adapter.name).settings ?? {};
  const texts = userFiles.flatMap((file) =>
    tolerate(() => {}, () => readText(`${configDirOf(adapter)}/${file}`)) ?? []
  );
  return namesAt(field, texts);
}
