// Finishes a job: the merge (../workspaces/merge/merge.ts), and the end of its idle agents between
// the landing and the removal of the workspace. So a merge that is refused stops nobody.
import { type Conversations, readConversations } from "../conversations/conversations.ts";
import type { ListedEpisode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { placeOf, qualified } from "../conversations/job_name.ts";
import { asFailure, Failure, type OnProblem, unlessBug } from "../system/error.ts";
import { basename, isInside, realPath } from "../system/path.ts";
import { commandLine } from "../system/shell.ts";
import type { IdentityFields } from "../workspaces/clone/identity.ts";
import { Conflict } from "../workspaces/merge/combine.ts";
import type { Merge, MergeOptions } from "../workspaces/merge/merge.ts";
import { isAtRest } from "../workspaces/occupants.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { stopEpisode } from "./stop.ts";

/** How to finish a job. */
export interface FinishOptions extends Omit<MergeOptions, "onLanded" | "relaysSignals"> {
  /** Once the work has landed, end the idle agents that began in the workspace. */
  stop?: boolean;
}

/** What a merge has landed, and whom it has stopped. */
export interface Finished extends Merge {
  /** The agents that were ended, each with its episode's id. */
  stopped: { agent: string; id: string }[];
}

/** An agent that began elsewhere and has only gone into the workspace belongs to another job. */
function idleAgents(conversations: Conversations, path: string): ListedEpisode[] {
  return conversations.inside(path).filter((episode) => {
    const began = episode.launchDir ?? episode.cwd;
    return isAtRest(episode) && !!began && isInside(realPath(began), path);
  });
}

/** An agent that cannot be ended goes to `onProblem`, and then keeps the workspace. */
async function stopIdleAgents(
  stateDir: string,
  path: string,
  onProblem: OnProblem,
): Promise<Finished["stopped"]> {
  const stopped: Finished["stopped"] = [];
  for (const { agent, id } of idleAgents(readConversations(stateDir, onProblem), path)) {
    // Ending one takes seconds, in which the next may have got a prompt.
    const conversations = readConversations(stateDir, onProblem);
    const episode = idleAgents(conversations, path).find((each) => each.id === id);
    if (!episode) continue;
    try {
      await stopEpisode(conversations, episode);
      stopped.push({ agent, id });
    } catch (error) {
      unlessBug(error);
      onProblem(asFailure(error));
    }
  }
  return stopped;
}

/** Adds the line that has the job's own agent resolve the conflict. */
function withOffer(
  conversations: Conversations,
  { problem, fix, files, path, prompt }: Conflict,
): Failure {
  const agents = idleAgents(conversations, path).filter(({ handedTo }) => !handedTo);
  const job = qualified(placeOf(path).project, basename(path));
  const words = agents.length
    ? ["tell", agents.length > 1 ? shortId(agents.at(-1)!.id) : job, prompt]
    : ["open", job, "--say", prompt];
  return new Failure("merge_conflict", problem, {
    fix: `${fix}. Or ask its agent: ${commandLine("posix", ["cleat", ...words])}`,
    files,
  });
}

/** Merges a job. If it rejects, the target has not moved and no agent was ended. */
export async function finishJob(
  stateDir: string,
  workspaces: Workspaces,
  job: IdentityFields | string,
  { stop, ...options }: FinishOptions & Pick<MergeOptions, "relaysSignals">,
  onProblem: OnProblem,
): Promise<Finished> {
  let stopped: Finished["stopped"] = [];
  const onLanded = async (path: string) => {
    if (stop) stopped = await stopIdleAgents(stateDir, path, onProblem);
  };
  const merge = await workspaces.merge(job, { ...options, onLanded }).catch((error) => {
    throw error instanceof Conflict
      ? withOffer(readConversations(stateDir, onProblem), error)
      : error;
  });
  const idle = merge.keptBecause && !stop
    ? idleAgents(readConversations(stateDir, onProblem), merge.path)
    : [];
  if (!idle.length) return { ...merge, stopped };
  const who = idle.map(({ agent, id }) => `${agent} (id ${shortId(id)}, idle)`).join(" and ");
  const keptBecause = `it is in use by ${who}. To end that and remove the workspace, ` +
    "run the same merge with --stop";
  return { ...merge, keptBecause, stopped };
}
