// From a directory to its clone.
import { commonDirOf, findCheckout, isMainOf, mainOf, projectOf } from "../../base/checkout.ts";
import { Failure, tolerate } from "../../base/error.ts";
import { exists, fileInfo } from "../../base/files.ts";
import { basename, directoryIfAny, dirname, realPath, resolve } from "../../base/path.ts";
import { processEnv } from "../../base/platform.ts";
import { tryJson } from "../../base/schema.ts";
import { knownBindings } from "../binding.ts";
import { Git, reasonIn } from "../git/git.ts";
import { repoNameOf, type Repository } from "../git/repository.ts";
import {
  folderOfTrashed,
  innerTreesFolder,
  namesakeOf,
  parseTreePath,
  treesFolder,
} from "../layout.ts";
import { knownTrashes } from "../trash/registry.ts";
import { findHome, readHome } from "./home.ts";

const SETTINGS = [
  // Work must be on the disk before the tree that held it is deleted.
  "core.fsync=loose-object,reference",
  "core.fsyncMethod=batch",
  // With reftable all refs share one lock, which git would wait for only 100 ms.
  "reftable.lockTimeout=10000",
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
    knownBindings(stateDir).filter((each) => dirname(dirname(each.path)) === folder);
  const mains = [
    ...knownTrashes(stateDir, () => {}).filter(({ folders }) => folders.includes(folder)),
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
  if (!tolerate(() => {}, () => fileInfo(folder))?.isSymlink) return folder;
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

/** The repository that `dir` is in. A workspace's path leads to it even once the folder is gone. */
export async function findRepository(
  dir: string,
  stateDir: string,
  note: Repository["note"],
): Promise<Repository> {
  const given = realPath(dir);
  const here = gitIn(ownerOf(dir, stateDir) ?? given);
  const [found, top, origin] = await Promise.all([
    here.attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
    here.attempt(["rev-parse", "--show-toplevel"]),
    here.attempt(["config", "--get", "remote.origin.url"]),
  ]);
  if (found.code !== 0) {
    const gitDir = findCheckout(given)?.gitDir;
    const fix = gitDir && !exists(gitDir)
      ? "If its checkout has moved, run `cleat workspace list` there once"
      : processEnv("GIT_DIR") && "cleat ignores GIT_DIR, so run it from inside that folder";
    throw new Failure(
      "no_repository",
      `Found no usable git repository at ${given}: ${reasonIn(found.stderr)}`,
      { fix },
    );
  }
  const commonDir = realPath(found.stdout);
  const checkout = top.code === 0 && exists(`${top.stdout}/.git`)
    ? realPath(top.stdout)
    : undefined;
  const namesake = checkout && namesakeOf(dirname(dirname(checkout)));
  const main = [checkout, namesake].find((root) => root && isMainOf(root, commonDir)) ??
    mainOf(commonDir);
  const git = new Git(main, SETTINGS, main === commonDir ? commonDir : undefined);
  const repo = !origin.stdout && await earlierName(git, commonDir) ||
    repoNameOf(origin.stdout, basename(main));
  const { home } = findHome(main, commonDir, await folderFor(main));
  return { ...home, git, here, checkout, repo, stateDir, note };
}

/** Where a checkout's new workspaces most likely go, for what cannot wait for git. */
export function likelyFolder(main: string): string {
  const record = readHome(findCheckout(main)?.gitDir ?? main);
  return record?.main === main ? record.folders[0] : realPath(treesFolder(main));
}

/** A directory in each repository that has a workspace, and in the one that this process is in. */
export function knownProjects(stateDir: string): string[] {
  const here = directoryIfAny();
  const dirs = knownBindings(stateDir).flatMap(({ main, path }) => {
    if (main && exists(main)) return main;
    return exists(`${path}/.git`) ? projectOf(path) : [];
  });
  return [...new Set([...dirs, ...here && commonDirOf(here) ? [projectOf(here)] : []])].sort();
}
