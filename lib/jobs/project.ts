// The project of a directory, with the names that it had in any other place.
import { adoptNames } from "../conversations/names/bind.ts";
import { notePlace, placesSeen } from "../conversations/names/projects.ts";
import { projectFolder } from "../conversations/names/records.ts";
import { commonDirOf, isMainOf, projectOf } from "../git/checkout.ts";
import { type Project, treesFolder } from "../git/tree_paths.ts";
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

/** Brings the project's names along if it has moved. With `willBind` it remembers where the project is. */
export async function followProject(
  stateDir: string,
  cwd: string,
  note: (message: string) => void,
  willBind = false,
): Promise<Project> {
  const commonDir = commonDirOf(cwd);
  let path = projectOf(cwd);
  const seen = placesSeen(stateDir, commonDir ?? path);
  // Git cannot tell a worktree where the checkout of a separate git dir is.
  if (seen.length && path === commonDir && isMainOf(seen[0], commonDir)) path = seen[0];
  const formerMains = commonDir ? findHome(path, commonDir, treesFolder(path)).formerMains : [];
  // Names stay with a path at which there is another project now, such as a new clone.
  const isLeft = (old: string) =>
    !exists(old) || realPath(old) === path ||
    (!!commonDir && !exists(`${old}/.git`) && commonDirOf(old) !== old);
  // Earlier releases took the git dir of a bare layout for a project of its own.
  const formerPaths = [...new Set([commonDir ?? path, ...seen, ...formerMains])].filter((old) =>
    old !== path && old !== dirname(old) && (old === commonDir || ifReadable(() => isLeft(old)))
  );
  for (const old of formerPaths.filter((old) => exists(projectFolder(stateDir, old)))) {
    const onProblem = ({ message }: Error) => note(message);
    const { adopted } = await adoptNames(stateDir, old, path, movedDirectory, onProblem);
    if (adopted.length) note(`The names of ${old} have followed it here: ${someOf(adopted)}`);
  }
  if (willBind || seen.length) notePlace(stateDir, commonDir ?? path, path);
  return { path, formerPaths };
}
