// What two cleats say to each other over ssh. The near one puts a request into a variable, and sends
// one line on stdin, which it then holds open. The far one greets on both streams, so that whatever
// its shell printed before can be dropped, and answers. It ends when its stdin does.
import * as z from "zod/mini";
import type { EpisodeState } from "../../conversations/episodes/episode.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { Failure } from "../../system/error.ts";
import { fields, lazy, openEnum, type Schema, tryJson, validate } from "../../system/schema.ts";
import type { EpisodeWithCollisions } from "../collisions.ts";

export const REQUEST_VARIABLE = "CLEAT_REQUEST";
/** On stdout the far clock follows it, in milliseconds. */
export const GREETING = "cleat-answers-1 ";
export const NO_CLEAT = 127;
/** A far `follow` reports at least this often. */
export const HEARTBEAT_MS = 5000;

const time = lazy(() => z.iso.datetime({ offset: true }));

const requestSchema = lazy(() =>
  z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("list") }),
    /** `after` is the far time of the last report, if this is a reconnection. */
    z.object({ kind: z.literal("follow"), after: z.optional(z.number()) }),
    z.object({ kind: z.literal("run"), words: fields().texts, columns: z.optional(z.number()) }),
    z.object({ kind: z.literal("attach"), words: fields().texts }),
  ])
);

export type Request = z.infer<ReturnType<typeof requestSchema>>;

export const episodeSchema: Schema<EpisodeWithCollisions> = lazy(() => {
  const { text, texts, textOrNull, numberOrNull, flagOrFalse } = fields();
  // It reaches a far command line, where it must be no flag.
  const id = text.check(z.regex(/^\w[\w.-]*$/));
  return z.object({
    id,
    agent: text,
    providerSession: textOrNull,
    state: openEnum<EpisodeState>(),
    name: textOrNull,
    title: textOrNull,
    cwd: textOrNull,
    startedAt: time(),
    lastSeenAt: time(),
    endedAt: z.nullable(time()),
    endReason: textOrNull,
    continues: textOrNull,
    since: z.nullable(time()),
    asks: textOrNull,
    problem: textOrNull,
    summary: textOrNull,
    pid: numberOrNull,
    transcript: textOrNull,
    exitCode: numberOrNull,
    job: textOrNull,
    project: textOrNull,
    workspace: textOrNull,
    branch: textOrNull,
    unseen: flagOrFalse,
    cutOff: flagOrFalse,
    host: textOrNull,
    collisions: z.optional(z.array(z.object({ episode: text, files: texts }))),
  });
});

/** One line of the answer to `list` or `follow`. */
export const reportSchema = lazy(() => {
  const { text, number, textOrNull } = fields();
  const list = <T extends z.ZodMiniType>(item: T) => z._default(z.array(item), () => []);
  return z.object({
    now: number,
    /** The open episodes, in the order of `ls`. */
    episodes: z.array(episodeSchema()),
    /** Where `go` would lead there. */
    next: z.optional(z.object({ id: text, seenAt: z.optional(time()) })),
    replies: list(z.object({ id: text, text: textOrNull })),
    changes: list(z.object({
      at: time(),
      from: z.nullable(openEnum<EpisodeState>()),
      episode: episodeSchema(),
      replaces: z.optional(text),
    })),
    notices: list(z.object({ title: text, body: text })),
    problems: list(z.object({ code: text, message: text })),
  });
});

export type Report = z.infer<ReturnType<typeof reportSchema>>;

/**
 * The line for the far login shell. The request is in hex, and the rest has nothing that sh, bash,
 * zsh, fish and csh would read differently. A cleat that knows no requests prints its version.
 */
export function farLine(request: Request): string {
  const hex = new TextEncoder().encode(JSON.stringify(request)).toHex();
  const script = [
    'PATH="$PATH:$HOME/.local/bin"',
    `command -v cleat >/dev/null || exit ${NO_CLEAT}`,
    `export ${REQUEST_VARIABLE}=${hex}`,
    "exec cleat --version",
  ];
  return `exec sh -c '${script.join("; ")}'`;
}

export function readRequest(hex: string): Request {
  return validate(
    requestSchema,
    tryJson(new TextDecoder().decode(Uint8Array.fromHex(hex))),
    () => new Failure("usage", "This cleat does not know the request", { fix: "Upgrade it" }),
  );
}

export function checkAnswer<T>(schema: Schema<T>, value: unknown): T {
  return validate(
    schema,
    value,
    (cause) => new Failure("host_unreachable", `its answer cannot be read: ${cause}`),
  );
}

/** A machine, and how far this one's clock is ahead of its clock. */
export interface Origin {
  host: string;
  offsetMs: number;
}

export function nearTime({ offsetMs }: Origin, far: string): string {
  return new Date(Date.parse(far) + offsetMs).toISOString();
}

/** A far episode as this machine shows it: with its host, and by this clock. */
export function nearEpisode(origin: Origin, far: EpisodeWithCollisions): EpisodeWithCollisions {
  const { host } = origin;
  return {
    ...far,
    startedAt: nearTime(origin, far.startedAt),
    lastSeenAt: nearTime(origin, far.lastSeenAt),
    endedAt: far.endedAt && nearTime(origin, far.endedAt),
    since: far.since && nearTime(origin, far.since),
    job: `${host}:${far.job ?? shortId(far.id)}`,
    host,
  };
}
