// The project of a directory, with the names that it had in any other place.
import { adoptNames } from "../conversations/names/bind.ts";
import { lastSeenAt, notePlace } from "../conversations/names/projects.ts";
import { projectFolder } from "../conversations/names/records.ts";
import { commonDirOf, isMainOf, projectOf } from "../git/checkout.ts";
import { treesFolder } from "../git/tree_paths.ts";
import { ifReadable } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { dirname, isInside, realPath } from "../system/path.ts";
import { someOf } from "../system/text.ts";
import { findHome } from "../workspaces/place/home.ts";

/** Where a directory of the project that was at `old` is now. Its workspaces may have come along. */
export function movedDirectory(old: string, project: string, cwd: string): string {
  if (isInside(cwd, old)) return project + cwd.slice(old.length);
  if (!isInside(cwd, treesFolder(old)) || exists(treesFolder(old))) return cwd;
  return realPath(treesFolder(project)) + cwd.slice(treesFolder(old).length);
}

/** With `willBind` it remembers where the project is. */
export async function followProject(
  stateDir: string,
  cwd: string,
  note: (message: string) => void,
  willBind = false,
): Promise<string> {
  const commonDir = commonDirOf(cwd);
  let project = projectOf(cwd);
  const seen = lastSeenAt(stateDir, commonDir ?? project);
  // Git cannot tell a worktree where the checkout of a separate git dir is.
  if (seen && project === commonDir && isMainOf(seen, commonDir)) project = seen;
  const formerMains = commonDir
    ? findHome(project, commonDir, treesFolder(project)).formerMains
    : [];
  // Names stay with a path at which there is another project now, such as a new clone.
  const isLeft = (old: string) =>
    !exists(old) || realPath(old) === project ||
    (!!commonDir && !exists(`${old}/.git`) && commonDirOf(old) !== old);
  // Earlier releases took the git dir of a bare layout for a project of its own.
  for (const old of new Set([commonDir, seen, ...formerMains])) {
    if (!old || old === project || old === dirname(old) || !exists(projectFolder(stateDir, old))) {
      continue;
    }
    if (old !== commonDir && !ifReadable(() => isLeft(old))) continue;
    const { adopted } = await adoptNames(
      stateDir,
      old,
      project,
      movedDirectory,
      ({ message }) => note(message),
    );
    if (adopted.length) note(`The names of ${old} have followed it here: ${someOf(adopted)}`);
  }
  if (willBind || seen) notePlace(stateDir, commonDir ?? project, project);
  return project;
}
