// The workspace that a user means by `<job>`, in whichever repository that is.
import type { Conversations } from "../conversations/conversations.ts";
import { type JobText, type Place, placeOf, qualified } from "../conversations/job_name.ts";
import { directoryOf, findByIdOrTitle, findJob } from "../conversations/lookup.ts";
import { workspaceAround } from "../git/tree_paths.ts";
import { Failure, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { someOf } from "../system/text.ts";
import { knownTrees } from "../workspaces/tree/ports.ts";

/** The workspaces of that name or path, in any repository. */
export function treesMeant(stateDir: string, wanted: JobText): Place[] {
  return knownTrees(stateDir).filter(exists).map(placeOf).filter((place) => wanted.isTree(place));
}

/** A workspace by its name or path alone, as for one that no agent has worked in. */
export function findTree(stateDir: string, wanted: JobText): Place | undefined {
  const found = wanted.nearest(treesMeant(stateDir, wanted));
  if (found.length < 2) return found[0];
  throw new Failure("ambiguous", `${quoted(wanted.text)} could be ${found.length} workspaces`, {
    fix: `Give one of these: ${someOf(found.map(({ tree }) => tree!))}`,
  });
}

function placeOfConversation(known: Conversations, wanted: JobText): Place | undefined {
  const { record, episode = record ? undefined : findByIdOrTitle(known, wanted.text) } =
    findJob(known, wanted) ?? {};
  const dir = record ? directoryOf(known.stateDir, record) : episode?.launchDir ?? episode?.cwd;
  if (!dir) return undefined;
  const project = record?.project ?? placeOf(dir).project;
  // An agent that began in the main checkout may have moved into a workspace.
  const [tree] = [dir, episode?.cwd].flatMap((each) =>
    each && workspaceAround(each, project) || []
  );
  return { project, tree };
}

/** A job that has no workspace comes with its project alone. The workspace may have been removed. */
export function findWorkspace(known: Conversations, wanted: JobText): Place | undefined {
  const place = placeOfConversation(known, wanted);
  return place?.tree ? place : findTree(known.stateDir, wanted) ?? place;
}

export function hasNoWorkspace(text: string, { project }: Place): Failure {
  return new Failure(
    "not_found",
    `${quoted(text)} has no workspace, but works in the checkout of ${qualified(project)}`,
    { fix: "Use git there. `cleat open <name> -w` gives a new job a workspace" },
  );
}
