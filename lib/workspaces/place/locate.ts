// From a directory to its clone.
import { skipProblem } from "../../state/record.ts";
import {
  commonDirBehind,
  commonDirOf,
  findCheckout,
  isMainOf,
  mainOf,
  projectOf,
} from "../../git/checkout.ts";
import { Git, reasonIn } from "../../git/git.ts";
import { namesakeOf, parseTreePath } from "../../git/tree_paths.ts";
import { Failure, ifReadable } from "../../system/error.ts";
import { exists, fileInfo } from "../../system/files.ts";
import {
  basename,
  directoryIfAny,
  dirname,
  isInside,
  realPath,
  resolve,
} from "../../system/path.ts";
import { processEnv } from "../../system/platform.ts";
import { tryJson } from "../../system/schema.ts";
import { folderOfTrashed, innerTreesFolder } from "../clone/layout.ts";
import { knownLocalStates } from "../clone/local_state.ts";
import { foldersOf, repoNameOf, type Repository } from "../clone/repository.ts";
import { knownTrashes } from "../remove/registry.ts";
import { findHome, readHome } from "./home.ts";

const SETTINGS = [
  // Work must be on the disk before the tree that held it is deleted.
  "core.fsync=loose-object,reference",
  "core.fsyncMethod=batch",
  // With reftable all refs share one lock, which git would wait for only 100 ms.
  "reftable.lockTimeout=10000",
  // A monitor can be out of date, its daemon writes into the git dir, and its hook may be a job's file.
  "core.fsmonitor=false",
];

/** For a workspace that has been deleted or trashed, where git cannot be asked, its checkout. */
function ownerOf(dir: string, stateDir: string): string | undefined {
  const path = realPath(dir);
  const isTree = !exists(`${path}/.git`) && parseTreePath(path);
  const folder = folderOfTrashed(path) ?? (isTree ? isTree.folder : undefined);
  if (!folder) return undefined;
  const spelt = namesakeOf(folder) ?? namesakeOf(parseTreePath(resolve(dir))?.folder ?? "");
  if (!spelt && exists(path) && !folderOfTrashed(path)) return undefined;
  const bound = () =>
    knownLocalStates(stateDir).filter((each) => dirname(dirname(each.path)) === folder);
  const mains = [
    ...knownTrashes(stateDir, skipProblem).filter(({ folders }) => folders.includes(folder)),
    ...bound(),
  ].map(({ main }) => main);
  return [spelt, ...mains].find((main) => main && exists(main)) ?? spelt;
}

/** `safe.bareRepository` keeps git from finding a bare repository. One that cleat has used is no stranger's. */
function gitIn(dir: string): Git {
  return new Git(dir, SETTINGS, readHome(dir)?.commonDir === dir ? dir : undefined);
}

async function outermostOf(main: string): Promise<string> {
  if (main === dirname(main) || !findCheckout(dirname(main))) return main;
  const { stdout } = await new Git(main).attempt(["rev-parse", "--show-superproject-working-tree"]);
  return stdout ? await outermostOf(realPath(stdout)) : main;
}

async function folderFor(main: string): Promise<string> {
  const link = innerTreesFolder(main, await outermostOf(main));
  const folder = realPath(link);
  if (!ifReadable(() => fileInfo(folder))?.isSymlink) return folder;
  throw new Failure("path_taken", `${link} is a link to a folder that is not there`, {
    fix: "Mount its disk, or delete the link",
  });
}

/** With no origin the name comes from the folder. It must outlast a rename, since jobs' ids hold it. */
async function earlierName(git: Git, commonDir: string): Promise<string | undefined> {
  const isLocal = (repo: unknown) => typeof repo === "string" && repo.startsWith("local/");
  const recorded = readHome(commonDir)?.repo;
  if (recorded) return isLocal(recorded) ? recorded : undefined;
  if (!exists(`${commonDir}/cleat`)) return undefined;
  const args = ["for-each-ref", "--count=1", "--format=%(contents:body)", "refs/cleat/claims"];
  const claim = tryJson(await git.run(args)) as
    | { repoIsDerived?: boolean; identity?: { workspaceId?: string } }
    | undefined;
  const id = claim?.repoIsDerived ? claim.identity?.workspaceId : undefined;
  return isLocal(id) ? id!.split("/", 2).join("/") : undefined;
}

/** Git takes any folder with the right files for a repository, and obeys the config in it. */
async function checkNotCommitted(gitDir: string): Promise<void> {
  const outer = findCheckout(dirname(gitDir));
  if (!outer || isInside(gitDir, realPath(outer.gitDir))) return;
  const folder = `:(literal)${gitDir.slice(outer.root.length).replace(/^\//, "")}`;
  const files = await new Git(outer.root, SETTINGS).list(["ls-files", "-z", "--", folder]);
  if (!files.length) return;
  throw new Failure(
    "no_repository",
    `${gitDir} looks like a repository, but is committed in ${outer.root}, so its settings are not yours`,
    { fix: `Run cleat in ${outer.root}, or clone that folder` },
  );
}

/** The repository that `dir` is in. A workspace's path leads to it even once the folder is gone. */
export async function findRepository(
  dir: string,
  stateDir: string,
  note: Repository["note"],
): Promise<Repository> {
  const given = realPath(dir);
  const here = gitIn(ownerOf(dir, stateDir) ?? given);
  const [found, top, origin, hooks] = await Promise.all([
    here.attempt(["rev-parse", "--absolute-git-dir"]),
    here.attempt(["rev-parse", "--show-toplevel"]),
    here.attempt(["config", "--get", "remote.origin.url"]),
    here.attempt(["config", "--type=path", "--get", "core.hooksPath"]),
  ]);
  if (found.code !== 0) {
    const gitDir = findCheckout(given)?.gitDir;
    const fix = gitDir && !exists(gitDir)
      ? "If its checkout has moved, run `cleat gc` there once"
      : processEnv("GIT_DIR") && "cleat ignores GIT_DIR, so run it from inside that folder";
    throw new Failure(
      "no_repository",
      `Found no usable git repository at ${given}: ${reasonIn(found.stderr)}`,
      { fix },
    );
  }
  await checkNotCommitted(realPath(found.stdout));
  const commonDir = commonDirBehind(found.stdout);
  const checkout = top.code === 0 && exists(`${top.stdout}/.git`)
    ? realPath(top.stdout)
    : undefined;
  const namesake = checkout && namesakeOf(dirname(dirname(checkout)));
  const main = [checkout, namesake].find((root) => root && isMainOf(root, commonDir)) ??
    mainOf(commonDir);
  const { home } = findHome(main, commonDir, await folderFor(main));
  // A relative path would lead to the hooks of each workspace, which may be a stranger's pull request.
  const isWorkspace = !checkout || foldersOf(home).includes(dirname(dirname(checkout)));
  const pinned = (git: Git) =>
    hooks.stdout
      ? git.with(`core.hooksPath=${resolve(isWorkspace ? main : checkout, hooks.stdout)}`)
      : git;
  const git = pinned(new Git(main, SETTINGS, main === commonDir ? commonDir : undefined));
  const repo = !origin.stdout && await earlierName(git, commonDir) ||
    repoNameOf(origin.stdout, basename(main));
  return { ...home, git, here: pinned(here), checkout, repo, stateDir, note };
}

/** A directory in each repository that has a workspace, and in the one that this process is in. */
export function knownProjects(stateDir: string): string[] {
  const here = directoryIfAny();
  const dirs = knownLocalStates(stateDir).flatMap(({ main, path }) => {
    if (main && exists(main)) return main;
    return exists(`${path}/.git`) ? projectOf(path) : [];
  });
  return [...new Set([...dirs, ...here && commonDirOf(here) ? [projectOf(here)] : []])].sort();
}
