import { remove, tempPathIn, writeAtomic } from "../../system/files.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "./repository.ts";

/**
 * For a command that only reads, but needs git to make objects. `work` gets a git that writes them to
 * a folder in the state dir, and that folder, which goes afterwards.
 */
export async function withScratchObjects<T>(
  { git, commonDir, stateDir }: Repository,
  work: (git: Git, folder: string) => Promise<T>,
): Promise<T> {
  const folder = tempPathIn(stateDir);
  const quoted = `${commonDir}/objects`.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
  const settings = [`lfs.storage=${folder}/lfs`, "core.splitIndex=false", "core.compression=1"];
  try {
    writeAtomic(`${folder}/objects/info/alternates`, `"${quoted}"\n`);
    const scratch = settings.reduce((each, setting) => each.with(setting), git)
      .without("core.fsync").withoutHooks().withObjectsIn(`${folder}/objects`);
    return await work(scratch, folder);
  } finally {
    remove(folder, { recursive: true });
  }
}
