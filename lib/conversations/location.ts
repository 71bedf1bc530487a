// Where an episode works. This reads git's files, since a process for each row would be too slow.
import { findCheckout } from "../git/checkout.ts";
import { treeAround, workspaceAround } from "../git/tree_paths.ts";
import { ifReadable } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { basename, dirname } from "../system/path.ts";
import type { ListedEpisode, Location } from "./episodes/episode.ts";
import { jobAt, type Place, placeOf } from "./job_name.ts";

/** A program that uses the library may have less, and Deno would then ask its user. */
function mayReadAbove(dir: string): boolean {
  if (dirname(dir) !== dir) return mayReadAbove(dirname(dir));
  return Deno.permissions.querySync({ name: "read", path: dir }).state === "granted";
}

function branchIn(gitDir: string): string | null {
  const branch = readText(`${gitDir}/HEAD`)?.match(/^ref: refs\/heads\/(.+)$/m)?.[1];
  // A repository with a reftable keeps only this placeholder in the file.
  return branch && branch !== ".invalid" ? branch : null;
}

function checkoutAt(cwd: string, { project, tree }: Place): Omit<Location, "job"> {
  const checkout = findCheckout(cwd);
  // A workspace that has been removed may have lain in another checkout.
  const isThere = checkout && (!tree || checkout.root === tree);
  const workspace = tree && (treeAround(cwd) ?? workspaceAround(cwd, project));
  return {
    project,
    workspace: workspace ? basename(workspace) : null,
    branch: isThere ? branchIn(checkout.gitDir) : null,
  };
}

export function withLocation(episode: ListedEpisode): ListedEpisode {
  const { cwd, name } = episode;
  const unknown = { job: name, project: null, workspace: null, branch: null };
  const place = cwd && mayReadAbove(cwd) && placeOf(cwd);
  const found = place && { job: jobAt(place, name), ...ifReadable(() => checkoutAt(cwd, place)) };
  return { ...episode, location: { ...unknown, ...found } };
}
