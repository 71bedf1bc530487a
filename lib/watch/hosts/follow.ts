// The open conversations of another machine, over time and across cut connections.
import type { Episode } from "../../conversations/episodes/episode.ts";
import { printable } from "../../system/text.ts";
import { after } from "../../system/time.ts";
import { statusOf } from "../listing.ts";
import type { EpisodeChange } from "../watcher.ts";
import { answerLimitMs, Call } from "./call.ts";
import { downView, type HostView, nextReport, viewOf } from "./list.ts";
import { HEARTBEAT_MS, nearEpisode, nearTime, type Report } from "./protocol.ts";

/** The pause doubles, since a server may ban whoever fails to log in too often. */
const RETRY = { firstMs: 500, lastMs: 30_000 };

export interface HostListener {
  /** The view is new. */
  onView?(view: HostView, before: HostView): void;
  onChange?(change: EpisodeChange): void;
  onNotice?(notice: Report["notices"][number]): void;
  /** Changes may be missing before those that come next. */
  onMissed?(): void;
}

/** What must have happened between two lists of one machine. */
function changesBetween(before: Episode[], now: Episode[], at: string): EpisodeChange[] {
  const ended = before.filter(({ id }) => !now.some((episode) => episode.id === id));
  const closed = { state: "closed", endedAt: at, since: at, asks: null, unseen: false } as const;
  return [
    ...ended.map((episode) => ({ at, from: episode.state, episode: { ...episode, ...closed } })),
    ...now.flatMap((episode) => {
      const old = before.find(({ id }) => id === episode.id);
      const isSame = old && statusOf(old) === statusOf(episode) && old.since === episode.since;
      return isSame ? [] : { at: episode.since ?? at, from: old?.state ?? null, episode };
    }),
  ];
}

export class HostFollower {
  view: HostView;
  readonly #stateDir: string;
  /** By the far clock, which is the same in each connection. */
  #last?: Report;
  #pauseMs = RETRY.firstMs;

  constructor(stateDir: string, host: string) {
    this.#stateDir = stateDir;
    this.view = { host, episodes: [], down: "connecting" };
  }

  replyOf({ id }: Episode): string | undefined {
    return this.#last?.replies.find((reply) => reply.id === id)?.text ?? undefined;
  }

  /** Connects again and again, until `signal` aborts. */
  async follow(listener: HostListener, signal?: AbortSignal): Promise<void> {
    const { host } = this.view;
    const options = { stateDir: this.#stateDir, signal };
    const listen = (call: Call) => this.#listen(call, listener);
    while (!signal?.aborted) {
      await Call.make(host, { kind: "follow", after: this.#last?.now }, options, listen).catch(
        (error) => {
          if (!signal?.aborted) this.#show(downView(host, error), listener);
        },
      );
      await after(this.#pauseMs);
      this.#pauseMs = Math.min(2 * this.#pauseMs, RETRY.lastMs);
    }
  }

  #show(view: HostView, { onView }: HostListener): void {
    const before = this.view;
    this.view = view;
    onView?.(view, before);
  }

  async #listen(call: Call, listener: HostListener): Promise<never> {
    for (let isFirst = true;; isFirst = false) {
      const report = await nextReport(call, 2 * HEARTBEAT_MS + answerLimitMs());
      const before = isFirst && this.#last?.episodes;
      this.#last = report;
      // A far cleat that dies after its first report is not asked again at once.
      if (!isFirst) this.#pauseMs = RETRY.firstMs;
      this.#show(viewOf(call, report), listener);
      if (before || report.problems.some(({ code }) => code === "missed_changes")) {
        listener.onMissed?.();
      }
      const now = new Date(Date.now() - call.offsetMs).toISOString();
      const meanwhile = before ? changesBetween(before, report.episodes, now) : [];
      for (const change of [...meanwhile, ...report.changes]) {
        const episode = nearEpisode(call, change.episode);
        listener.onChange?.({ ...change, at: nearTime(call, change.at), episode });
      }
      for (const { title, body } of report.notices) {
        listener.onNotice?.({ title: printable(`${call.host}: ${title}`), body: printable(body) });
      }
    }
  }
}
