// What a client's transcript shows of one message: that it has come, and the answer to it.
import { adapterOf } from "../../agents/all.ts";
import type { TranscriptEntry } from "../../agents/transcript.ts";
import { ifReadable, type OnProblem } from "../../system/error.ts";
import { fileInfo, thenClose } from "../../system/files.ts";
import { isObject, tryJson } from "../../system/schema.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";
import { transcriptOf } from "../transcripts.ts";
import { idsIn, opensTurn } from "./text.ts";

/** One record. `raw` has a message's mark in whatever shape the client stores it. */
interface Stored {
  raw: string;
  entries: TranscriptEntry[];
}

export interface Answer {
  text?: string;
  /** Another turn has begun, so no more of this one can come. */
  isFinal: boolean;
}

function linesFrom(path: string, offset: number): string[] {
  let text = "";
  thenClose(Deno.openSync(path), (file) => {
    const { size } = file.statSync();
    // A shorter file has been written anew.
    const start = file.seekSync(size < offset ? 0 : offset, Deno.SeekMode.Start);
    const bytes = new Uint8Array(size - start);
    let length = 0;
    while (length < bytes.length) {
      const read = file.readSync(bytes.subarray(length));
      if (!read) break;
      length += read;
    }
    text = new TextDecoder().decode(bytes.subarray(0, length));
  });
  return text.split("\n");
}

export class Trace {
  readonly #id: string;
  readonly #sentAt = new Date().toISOString();
  /** Where the transcript ended before the message was sent. */
  readonly #end: { path: string | null; offset: number };

  constructor(id: string, { transcript: path }: EpisodeRecord) {
    this.#id = id;
    this.#end = { path, offset: path && ifReadable(() => fileInfo(path)?.size) || 0 };
  }

  hasArrived(episode: EpisodeRecord): boolean {
    return this.#lines(episode).some((line) => this.#hasMark(line));
  }

  /** The last that the agent has said in the turn that took the message. */
  async answer(stateDir: string, episode: EpisodeRecord, onProblem: OnProblem): Promise<Answer> {
    const records = await this.#records(stateDir, episode, onProblem);
    const start = records.findIndex(({ raw }) => this.#hasMark(raw));
    let text: string | undefined;
    for (const { raw, entries } of records.slice(start + 1)) {
      // Some clients store the whole history again.
      if (this.#hasMark(raw)) continue;
      const isNext = opensTurn(raw) || entries.some(({ kind, mark }) => kind === "user" && !mark);
      if (isNext && text !== undefined) return { text, isFinal: true };
      text = entries.findLast(({ kind }) => kind === "assistant")?.text ?? text;
    }
    return { text, isFinal: false };
  }

  #hasMark(text: string): boolean {
    return idsIn(text).includes(this.#id);
  }

  #lines({ agent, transcript: path }: EpisodeRecord): string[] {
    // Any other known client has one database for all its conversations.
    const isOwnFile = adapterOf(agent)?.transcriptFormat || !adapterOf(agent)?.transcripts;
    if (!path || !isOwnFile) return [];
    return ifReadable(() => linesFrom(path, path === this.#end.path ? this.#end.offset : 0)) ?? [];
  }

  async #records(
    stateDir: string,
    episode: EpisodeRecord,
    onProblem: OnProblem,
  ): Promise<Stored[]> {
    const { agent, providerSession } = episode;
    const format = adapterOf(agent)?.transcriptFormat;
    if (format) {
      return this.#lines(episode).map((raw) => {
        const record = format.turnLines.test(raw) && tryJson(raw);
        return { raw, entries: isObject(record) ? format.entriesIn(record) : [] };
      });
    }
    const transcript = await transcriptOf(stateDir, agent, providerSession!, onProblem);
    return [...transcript?.entries() ?? []].filter(({ at }) => (at ?? "") >= this.#sentAt)
      .map((entry) => ({ raw: entry.mark ?? "", entries: [entry] }));
  }
}
