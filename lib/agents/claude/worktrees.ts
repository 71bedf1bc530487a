import { isObject } from "../../system/schema.ts";
import type { WorktreeHooks } from "../adapter.ts";
import { badPayload, parsePayload, textFields } from "../common/payload.ts";

const schema = textFields("hook_event_name", "name", "worktree_path");

export const worktrees: WorktreeHooks = {
  events: ["WorktreeCreate", "WorktreeRemove"],
  request(payload) {
    const { hook_event_name: event, name, worktree_path: path } = parsePayload(schema, payload);
    if (event === "WorktreeCreate" && typeof name === "string") return { create: name };
    if (event === "WorktreeRemove" && path) return { remove: path };
    throw badPayload("it is neither a WorktreeCreate with a name nor a WorktreeRemove with a path");
  },
  projectSettings: [".claude/settings.local.json", ".claude/settings.json"],
  bases(settings) {
    const [chosen = "fresh"] = settings.flatMap(({ worktree }) =>
      isObject(worktree) && typeof worktree.baseRef === "string" ? [worktree.baseRef] : []
    );
    if (chosen === "fresh") return ["origin/HEAD", "origin/main", "origin/master", "HEAD"];
    return [chosen === "head" ? "HEAD" : chosen];
  },
  shape(settings) {
    // Claude joins the lists of all its files.
    const listOf = (key: string) =>
      settings.flatMap(({ worktree }) => isObject(worktree) ? worktree[key] : [])
        .filter((item) => typeof item === "string");
    const [sparsePaths, symlinkDirectories] = ["sparsePaths", "symlinkDirectories"]
      .map((key) => [...new Set(listOf(key))]);
    return { sparsePaths, symlinkDirectories };
  },
};
