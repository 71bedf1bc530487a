// What an agent's sandbox may write in the repository.
import { commitFolders } from "../../lib/git/commit_folders.ts";
import { exists } from "../../lib/system/files.ts";
import { deepEqual } from "../support/assert.js";
import { posixTest } from "../support/box.js";

posixTest("a sandbox gets no folder that can hold a branch of the user's", async (box) => {
  await box.initRepo({ f: "" });
  const common = `${box.project}/.git`;
  const refFolders = async (branch, name) => {
    await box.git(["worktree", "add", "-b", branch, `${box.root}/${name}`]);
    return (await commitFolders(`${box.root}/${name}`)).slice(2);
  };
  deepEqual(await refFolders("plain", "a"), []);
  deepEqual(await refFolders("feature/x", "b"), []);
  const own = [`${common}/refs/heads/cleat`, `${common}/logs/refs/heads/cleat`];
  deepEqual(await refFolders("cleat/x", "c"), exists(`${common}/reftable`) ? [] : own);
  // The folder alone marks a repository as one with reftable.
  Deno.mkdirSync(`${common}/reftable`, { recursive: true });
  deepEqual((await commitFolders(`${box.root}/c`)).slice(2), []);
});
