import { readConversations } from "../conversations/conversations.ts";
import { applyToEpisode } from "../conversations/episodes/apply.ts";
import type { Episode, EpisodeRecord } from "../conversations/episodes/episode.ts";
import type { ProviderSessionId } from "../conversations/episodes/provider_session_id.ts";
import { listClosed, openRecordOf } from "../conversations/episodes/query.ts";
import { withSeen } from "../conversations/episodes/seen.ts";
import { shown, withName } from "../conversations/list.ts";
import { findById } from "../conversations/lookup.ts";
import { namesOf } from "../conversations/names/records.ts";
import { skipProblem, throwProblem } from "../state/record.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { readBootInfo } from "../system/boot.ts";
import { Failure, type OnProblem, quoted, usage } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import { type EpisodeChange, Watcher } from "../watch/watcher.ts";
import { relink } from "./relink.ts";

/** What is known about an episode when it starts. */
export interface StartOptions {
  /** The directory that the agent works in. */
  cwd?: string;
  /** What to call the work in `cleat ls`. */
  title?: string;
  /** The agent's process. The episode is `lost` once that is gone. */
  pid?: number;
}

/** How a listing treats a record that it cannot read. */
export interface ListOptions {
  /** Gets each such failure while the listing goes on. Without it, the first one is thrown. */
  onProblem?: OnProblem;
}

/** How to follow changes. */
export interface WatchOptions extends ListOptions {
  /** Ends the stream, with no error. */
  signal?: AbortSignal;
}

function valueOf(id: ProviderSessionId): string {
  if (typeof id?.value === "string") return id.value;
  throw usage("Give the id as a ProviderSessionId: new ProviderSessionId(text)");
}

function reporterOf({ onProblem }: ListOptions): OnProblem {
  return onProblem ?? throwProblem;
}

/** A record as the commands show it. The name in it is that of its last start or end. */
function shownNow(stateDir: string, record: EpisodeRecord, onProblem: OnProblem): Episode {
  return shown(withSeen(stateDir, withName(stateDir, record, onProblem)));
}

/**
 * The episodes of every agent, shared with the `cleat` command and safe beside running hooks.
 *
 * Needs read and write access to the state dir. With `--allow-run=ps` it also sees that a process
 * has died; without that, only 12 hours of silence make an episode `lost`. Where it may read
 * the clients' own files, it also sees the moments that have no hook.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { EpisodeStore, ProviderSessionId } from "@cleat/cleat";
 *
 * const store = EpisodeStore.open(await Deno.makeTempDir());
 * const id = new ProviderSessionId("job-7");
 * const first = await store.start("builder", id, { title: "Nightly build" });
 * await store.end("builder", id);
 * const second = await store.start("builder", id);
 * assert.equal(second.continues, first.id);
 * ```
 */
export class EpisodeStore {
  /** The state dir, as an absolute path. */
  readonly dir: string;

  private constructor(dir: string) {
    this.dir = dir;
  }

  /** The store in a state dir, by default the user's. Nothing is made before the first write. */
  static open(stateDir?: string): EpisodeStore {
    return new EpisodeStore(resolveStateDir(stateDir));
  }

  /** Opens an episode for the conversation, or returns the one that is open. */
  async start(agent: string, id: ProviderSessionId, options: StartOptions = {}): Promise<Episode> {
    const { title, pid } = options;
    const cwd = options.cwd && resolve(options.cwd);
    const event = {
      kind: "start",
      agent,
      providerSession: valueOf(id),
      cwd,
      title,
      pid,
      stamp: readBootInfo(),
    } as const;
    return shownNow(this.dir, (await applyToEpisode(this.dir, event)).open!, skipProblem);
  }

  /** Closes the conversation's episode and returns it, or `null` if none was open. */
  async end(agent: string, id: ProviderSessionId, reason?: string): Promise<Episode | null> {
    const providerSession = valueOf(id);
    const boundName = namesOf(this.dir, agent, providerSession)[0]?.name ?? null;
    const event = { kind: "end", agent, providerSession, reason, boundName } as const;
    const { closed } = await applyToEpisode(this.dir, event);
    return closed ? shownNow(this.dir, closed, skipProblem) : null;
  }

  /**
   * Moves an open episode, given as for `find`, to the id that its agent now uses, with its names and
   * its ledger. Rejects with `not_found`, `closed` or `session_conflict`.
   */
  async relink(episodeId: string, id: ProviderSessionId): Promise<Episode> {
    const found = findById(readConversations(this.dir, throwProblem), episodeId);
    if (!found) throw new Failure("not_found", `No episode matches ${quoted(episodeId)}`);
    const moved = await relink(this.dir, found, valueOf(id));
    return shown(readConversations(this.dir, skipProblem).openOf(moved) ?? moved);
  }

  /** The conversation's open episode, or `null`. */
  get(agent: string, id: ProviderSessionId): Promise<Episode | null> {
    return Promise.try(() => {
      const conversation = { agent, providerSession: valueOf(id) };
      // Only this conversation's own records can fail the call.
      openRecordOf(this.dir, conversation, throwProblem);
      const open = readConversations(this.dir, skipProblem).openOf(conversation);
      return open ? shown(open) : null;
    });
  }

  /** The episode with this id, id prefix or short id, open or closed. Rejects with `ambiguous` for several. */
  find(idPrefix: string, options: ListOptions = {}): Promise<Episode | null> {
    const onProblem = reporterOf(options);
    return Promise.try(() => {
      const found = findById(readConversations(this.dir, onProblem), idPrefix);
      if (found?.state === "closed") return shownNow(this.dir, found, onProblem);
      return found ? shown(found) : null;
    });
  }

  /** Every open episode, oldest first. */
  list(options: ListOptions = {}): Promise<Episode[]> {
    return Promise.try(() => readConversations(this.dir, reporterOf(options)).open.map(shown));
  }

  /**
   * Every change of state from this call on, however short, until `signal` aborts or the loop is
   * left. What a hook reports comes within a quarter of a second, and the rest within three.
   * A reader that falls too far behind gets the problem `missed_changes`.
   */
  watch(options: WatchOptions = {}): AsyncIterable<EpisodeChange> {
    return new Watcher(this.dir, reporterOf(options)).changes(options.signal);
  }

  /** Up to `limit` closed episodes, newest first. */
  log(limit = 20, options: ListOptions = {}): Promise<Episode[]> {
    const onProblem = reporterOf(options);
    return Promise.try(() =>
      listClosed(this.dir, limit, onProblem).map((record) => shownNow(this.dir, record, onProblem))
    );
  }
}
