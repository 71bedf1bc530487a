// The far side: this cleat was started over ssh by another one. `protocol.ts` has the rules.
import { readConversations } from "../../conversations/conversations.ts";
import { type ListedEpisode, publicEpisode } from "../../conversations/episodes/episode.ts";
import { lastReply, summarised } from "../../conversations/list.ts";
import { firstInLine } from "../../jobs/go.ts";
import { skipProblem } from "../../state/record.ts";
import { ByteReader } from "../../system/byte_reader.ts";
import { type OnProblem, tolerate } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { clip } from "../../system/text.ts";
import { sleep } from "../../system/time.ts";
import { withCollisions } from "../../watch/collisions.ts";
import {
  GREETING,
  HEARTBEAT_MS,
  readRequest,
  type Report,
  REQUEST_VARIABLE,
} from "../../watch/hosts/protocol.ts";
import { selectEpisodes, START_MS } from "../../watch/listing.ts";
import { noticer } from "../../watch/notices.ts";
import { POLL_MS, Watcher } from "../../watch/watcher.ts";
import { Context, safeJson } from "../context.ts";

const LONGEST_REPLY = 4000;
/** A notice for what began this long before a cut may not have been sent. */
const NOTICE_LAG_MS = START_MS + 1000;

/** Runs a command line with this text for its stdin. */
type RunWords = (words: string[], input: string) => Promise<number>;

function listOf(
  stateDir: string,
  open: ListedEpisode[],
  onProblem: OnProblem,
): Pick<Report, "now" | "episodes"> {
  const listed = selectEpisodes(open);
  return { now: Date.now(), episodes: withCollisions(stateDir, listed, open, onProblem) };
}

function list(context: Context): void {
  const stateDir = context.enter("episodes");
  const problems: Report["problems"] = [];
  const onProblem: OnProblem = ({ code, message }) => problems.push({ code, message });
  const conversations = readConversations(stateDir, onProblem);
  const first = tolerate(skipProblem, () => firstInLine(conversations));
  context.print(safeJson({
    ...listOf(stateDir, conversations.open.map(summarised), onProblem),
    next: first && { id: first.id, seenAt: first.seenAt },
    problems,
  }));
}

async function follow(context: Context, after = -Infinity): Promise<never> {
  const stateDir = context.enter("episodes");
  const problems: Report["problems"] = [];
  const notices: Report["notices"] = [];
  const watcher = new Watcher(stateDir, ({ code, message }) => problems.push({ code, message }));
  // After a cut, the user has already heard of what is older.
  const news = watcher.episodes.map(publicEpisode).filter(({ since, lastSeenAt }) =>
    Date.parse(since ?? lastSeenAt) > after - NOTICE_LAG_MS
  );
  const notice = noticer(stateDir, news, (each) => notices.push(each));
  let changes: Report["changes"] = [];
  for (let due = 0;; changes = await watcher.round()) {
    changes.forEach(notice);
    if (changes.length || notices.length || performance.now() >= due) {
      due = performance.now() + HEARTBEAT_MS;
      const { episodes } = watcher;
      context.print(safeJson({
        ...listOf(stateDir, episodes, skipProblem),
        replies: episodes.filter(({ state }) => state === "idle").map((episode) => (
          { id: episode.id, text: clip(lastReply(episode) ?? "", LONGEST_REPLY) || null }
        )),
        changes,
        notices: notices.splice(0),
        problems: problems.splice(0),
      }));
    }
    await sleep(POLL_MS);
  }
}

/** Without a terminal, sshd tells a command of a cut connection only by closing its streams. */
async function endWith(stdin: ByteReader): Promise<void> {
  while (await stdin.chunk());
  // A signal lets a merge end its check.
  Deno.kill(Deno.pid, "SIGTERM");
}

/** Answers the request that this process was started with, if there is one. */
export async function serveRequest(runWords: RunWords): Promise<number | undefined> {
  const given = processEnv(REQUEST_VARIABLE);
  if (!given) return undefined;
  // It is not meant for the cleat of an agent or a check that this one starts.
  Deno.env.delete(REQUEST_VARIABLE);
  const context = new Context(undefined, { json: false });
  try {
    const request = readRequest(given);
    if (request.kind === "attach") return await runWords(request.words, "");
    const stdin = new ByteReader(Deno.stdin.readable);
    const input = String(JSON.parse(await stdin.line() ?? '""'));
    endWith(stdin);
    context.process.stderr.write(`\n${GREETING}\n`);
    context.print("", `${GREETING}${Date.now()}`);
    if (request.kind === "list") list(context);
    else if (request.kind === "follow") await follow(context, request.after);
    else {
      if (request.columns) Deno.env.set("COLUMNS", `${request.columns}`);
      return await runWords(request.words, input);
    }
  } catch (error) {
    context.fail(error);
  }
  return context.process.exitCode;
}
