// Changes to episodes that no event of the agent asks for.
import { Failure, type OnProblem, quoted } from "../../system/error.ts";
import { checkConversation } from "../../state/conversation.ts";
import type { EpisodeRecord } from "./episode.ts";
import { mintEpisodeId } from "./episode_id.ts";
import { type Conversation, idOf, keyOf } from "./records.ts";
import { begin, close } from "./transition.ts";
import { type Closing, ConversationFiles, writeEpisodes } from "./writer.ts";

/**
 * Closes episodes that will get no end event, but for those that an event has reached since they
 * were read. Resolves to how many it has closed.
 */
export function closeUnlessSeenSince(
  stateDir: string,
  episodes: EpisodeRecord[],
  reason: string,
): Promise<number> {
  return writeEpisodes(stateDir, episodes, async (...all) => {
    const now = new Date().toISOString();
    const closing = all.flatMap((files, i): Closing[] => {
      const [{ last }, seen] = [files, episodes[i]];
      if (last?.id !== seen.id || last.state === "closed") return [];
      if (last.lastSeenAt !== seen.lastSeenAt) return [];
      return [[files, close(last, { reason, boundName: seen.name }, now)]];
    });
    await ConversationFiles.closeAll(closing);
    return closing.length;
  });
}

export interface Exit {
  /** When the process was started. An episode that has had no event since is not its own. */
  startedAt: string;
  exitCode: number;
  /** Closes an episode that is still open. `timeout` also replaces the agent's own reason. */
  reason?: "exit" | "timeout";
  boundName: string | null;
}

/** Notes how the process of a conversation's latest episode has ended. */
export function recordExit(
  stateDir: string,
  conversation: Conversation,
  exit: Exit,
): Promise<void> {
  const { startedAt, exitCode, reason, boundName } = exit;
  return writeEpisodes(stateDir, [conversation], async (files) => {
    const { last } = files;
    if (!last) return;
    const now = new Date().toISOString();
    if (last.lastSeenAt < startedAt) {
      // A run that fails with no event gets an episode, or the run before would pass for its result.
      // A conversation that was lost or interrupted stays so, and on the list of those to resume.
      if (!reason || !exitCode || last.state !== "closed" || last.endReason === "interrupted") {
        return;
      }
      const start = {
        agent: last.agent,
        providerSession: idOf(last).value,
        kind: "start",
      } as const;
      const run = begin(last, start, startedAt, mintEpisodeId(Date.parse(startedAt), last.id));
      await files.close(close({ ...run, exitCode }, { reason, boundName }, now));
    } else if (last.state === "closed") {
      files.amendClosed(reason === "timeout" ? { exitCode, endReason: reason } : { exitCode });
      if (reason === "timeout") files.dismiss();
    } else if (reason) {
      await files.close(close({ ...last, exitCode }, { reason, boundName }, now));
    } else await files.keep({ ...last, exitCode });
  });
}

/** How an agent has ended that sent no event: by the user's wish, or by refusing to start. */
export type SilentEnd = "quit" | "failed";

/**
 * Some agents send no event until a prompt, so a reboot would leave no sign that a closed
 * conversation was open again. This lists it as interrupted, and resolves to what settles that.
 */
export async function markReopened(
  stateDir: string,
  conversation: Conversation,
): Promise<(end: SilentEnd) => Promise<void>> {
  const { before, isMarked } = await writeEpisodes(
    stateDir,
    [conversation],
    (files) => ({ before: files.last, isMarked: files.reopen() }),
  );
  return (end) =>
    writeEpisodes(stateDir, [conversation], async (files) => {
      const { last } = files;
      if (!last || last.lastSeenAt !== before?.lastSeenAt) return;
      if (end === "quit" && last.state !== "closed") {
        await files.close(close(last, { reason: "exit" }, new Date().toISOString()));
      } else if (end === "quit" || isMarked) files.dismiss();
    });
}

/** Notes that the user is about to end the episode's agent. */
export async function markStopping(stateDir: string, episode: EpisodeRecord): Promise<void> {
  await writeEpisodes(stateDir, [episode], async (files) => {
    const { last } = files;
    if (last && last.state !== "closed") {
      await files.keep({ ...last, isStopping: last.id === episode.id });
    }
  });
}

/** Closes an episode whose process is gone, and takes it off the list of those to resume. A later one stays. */
export function closeFinished(
  stateDir: string,
  episode: EpisodeRecord,
  reason: "stopped" | "merged" | "removed",
): Promise<void> {
  return writeEpisodes(stateDir, [episode], async (files) => {
    const { last } = files;
    if (last?.id !== episode.id) return;
    if (last.state === "closed") return files.dismiss();
    await files.close(
      close(last, { reason, boundName: episode.name }, new Date().toISOString()),
    );
  });
}

/**
 * Moves an open episode to another provider session id. After a kill, the same call finishes the
 * move: the result's `relinkedFrom` is the old id either way.
 */
export async function relinkEpisode(
  stateDir: string,
  episode: EpisodeRecord,
  providerSession: string,
): Promise<EpisodeRecord> {
  const { agent, id } = episode;
  checkConversation(agent, providerSession);
  const to = { agent, providerSession };
  if (idOf(to).isHand) {
    throw new Failure("usage", "Cannot relink to a blank id", {
      fix: "Give the agent's new session id",
    });
  }
  const hasMoved = keyOf(episode) === keyOf(to);
  const from = hasMoved ? { agent, providerSession: episode.relinkedFrom } : episode;
  const holdsIt = ({ last }: ConversationFiles) => last?.id === id && last.state !== "closed";

  return await writeEpisodes(stateDir, [from, to], async (source, target) => {
    if (!holdsIt(source) && !holdsIt(target)) {
      throw new Failure("closed", `Episode ${id} has closed: only an open one can be relinked`);
    }
    if (target.last && target.last.state !== "closed" && target.last.id !== id) {
      throw new Failure(
        "session_conflict",
        `${quoted(providerSession)} already has the open episode ${target.last.id}`,
        { fix: "Close that with `cleat episode end` first" },
      );
    }
    const now = new Date().toISOString();
    // The old pid may be gone. The next event brings the new one.
    const moved = holdsIt(target) ? target.last! : {
      ...source.last!,
      providerSession,
      relinkedFrom: from.providerSession,
      lastSeenAt: now,
      pid: null,
    };
    await (holdsIt(target) ? target.keep(moved) : target.adopt(moved, source));
    if (holdsIt(source)) {
      source.release(close(source.last!, { reason: "relinked", boundName: null }, now));
    }
    return moved;
  });
}

/**
 * Deletes a closed episode. With its conversation's last one the rest of that goes too, unless
 * `isNeeded` says otherwise. Resolves to what went.
 */
export function dropClosed(
  stateDir: string,
  episode: EpisodeRecord,
  isNeeded: () => boolean,
  onProblem?: OnProblem,
): Promise<"conversation" | "episode" | "nothing"> {
  const { id, agent, relinkedFrom } = episode;
  // The id that it left behind has files too.
  const left = relinkedFrom === null ? [] : [{ agent, providerSession: relinkedFrom }];
  // Opening the files finishes a close that was killed. Without its closed record that one would reopen.
  return writeEpisodes(stateDir, [episode, ...left], (own, earlier?: ConversationFiles) => {
    if (earlier?.last?.id === id) earlier.forget();
    const isLast = own.last?.id === id;
    if (isLast && isNeeded()) return "nothing";
    if (isLast) own.forget();
    own.drop(id);
    return isLast ? "conversation" : "episode";
  }, onProblem);
}
