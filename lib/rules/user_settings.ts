import type { Adapter } from "../agents/adapter.ts";
import { configDirOf } from "../agents/config_file.ts";
import { ownRulesOf } from "../agents/hooks.ts";
import { Failure } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { namesAt } from "./settings.ts";

export function loadsByUser(adapter: Adapter): string[] {
  const { field = [], userFiles = [] } = ownRulesOf(adapter.name).settings ?? {};
  const texts = userFiles.flatMap((file) => {
    try {
      return readText(`${configDirOf(adapter)}/${file}`) ?? [];
    } catch (error) {
      // Settings that cannot be found or read, or are not UTF-8, name no files.
      if (error instanceof Failure) return [];
      throw error;
    }
  });
  return namesAt(field, texts);
}
