import { projectOf } from "../../base/checkout.ts";
import { Failure } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { basename, dirname, realPath } from "../../base/path.ts";
import { mainOfTrashed, parseTreePath } from "../layout.ts";
import { Git, reasonIn } from "./git.ts";

/** One clone, with what every step of the work on it needs. */
export interface Repository {
  /** Runs in the main checkout, which outlasts any worktree. */
  git: Git;
  /** The directory that the caller asked from. Its HEAD is the default base. */
  from: string;
  main: string;
  commonDir: string;
  /** `owner/name`, from the origin URL or the folder. */
  repo: string;
  stateDir: string;
  /** Tells the user about a wait or a repair. */
  note(message: string): void;
}

function asSegment(text: string): string {
  return text.replace(/[^\w.+-]+/g, "-").replace(/^-+|^\.+$/, "").slice(0, 160) || "repo";
}

/** The last two parts of a URL's path, so that all clones agree whatever protocol they use. */
export function repoNameOf(url: string | undefined, folder: string): string {
  const path = url?.replace(/^[\w+]+:\/\/[^/]*|^[^/]*:(?!\/\/)/, "").replace(/[?#].*/, "") ?? "";
  const parts = (text: string) =>
    text.replace(/\/?\.git\/*$/, "").split(/[\\/]/).filter((part) => /[^.]/.test(part));
  const [name = "", owner = "local"] = (parts(path).length ? parts(path) : parts(folder)).reverse();
  return `${asSegment(owner)}/${asSegment(name)}`;
}

/** The repository that `dir` is in. A workspace's path leads to it even once the folder is gone. */
export async function findRepository(
  dir: string,
  stateDir: string,
  note: Repository["note"],
): Promise<Repository> {
  const given = realPath(dir);
  // A shell that was inside a workspace has moved to the trash with it.
  const from = mainOfTrashed(given) ??
    (exists(`${given}/.git`) ? given : parseTreePath(given)?.main ?? given);
  const here = new Git(from);
  const [found, origin] = await Promise.all([
    here.attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
    here.attempt(["config", "--get", "remote.origin.url"]),
  ]);
  if (found.code !== 0) {
    throw new Failure(
      "no_repository",
      `Found no usable git repository at ${given}: ${reasonIn(found.stderr)}`,
      // Where its folder has been deleted, cleat starts at the root.
      given === dirname(given)
        ? { fix: "If this shell's folder was removed, `cd` to the checkout" }
        : {},
    );
  }
  const commonDir = realPath(found.stdout);
  const project = projectOf(from);
  const main = exists(`${project}/.git`) ? project : commonDir;
  // Work must be on the disk before the tree that held it is deleted.
  const git = new Git(main, ["core.fsync=loose-object,reference", "core.fsyncMethod=batch"]);
  return {
    git,
    from,
    main,
    commonDir,
    repo: repoNameOf(origin.stdout, basename(main)),
    stateDir,
    note,
  };
}
