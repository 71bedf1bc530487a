// Moves a job to another agent: the same name and directory, and a new conversation.
import type { Adapter } from "../agents/adapter.ts";
import type { Transcript, TranscriptEntry } from "../agents/transcript.ts";
import { briefOf, JobHistory, promptOf } from "../conversations/brief.ts";
import { type Conversations, readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { livenessOfLaunch } from "../conversations/launches/launch_record.ts";
import { latestOf } from "../conversations/lookup.ts";
import { labelOf, markdownOf } from "../conversations/markdown.ts";
import { briefPath, copyPath } from "../conversations/names/copies.ts";
import type { Earlier, NameRecord } from "../conversations/names/records.ts";
import { noTranscript, transcriptOf } from "../conversations/transcripts.ts";
import { findCheckout } from "../git/checkout.ts";
import { Git } from "../git/git.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, messageOf, quoted } from "../system/error.ts";
import { readText, writeAtomic } from "../system/files.ts";
import { commandLine } from "../system/shell.ts";
import { addressOf, Mailbox } from "../conversations/messages/mailbox.ts";
import { textOfMail } from "../conversations/messages/text.ts";
import { told } from "../agents/common/entries.ts";
import type { Conversation } from "../conversations/episodes/records.ts";

/** Refuses while the name's agent is in a turn. Returns whether it is still open, at its prompt. */
export function checkAtRest(stateDir: string, record: NameRecord): boolean {
  const { name, project, agent, token } = record;
  const now = readConversations(stateDir, skipProblem);
  const episode = now.openOf({ agent, providerSession: token });
  if (!episode || !isLive(episode)) {
    // After `/clear` the process is in no conversation of the name's, until its next prompt.
    return now.launches.some((launch) =>
      launch.key?.name === name && launch.key.project === project && launch.agent === agent &&
      !launch.isHeadless && launch.seen.length &&
      livenessOfLaunch(launch, now.system) === "alive"
    );
  }
  if (episode.state === "idle") return true;
  const run = (verb: string) => `\`${commandLine("posix", ["cleat", verb, name])}\``;
  const way = episode.state === "waiting"
    ? `Answer its dialog with ${run("go")}`
    : "Let its turn end";
  throw new Failure("busy", `${labelOf(agent)} is still ${episode.state} in ${quoted(name)}`, {
    fix: `${way}, or run ${run("stop")}`,
    retryable: true,
  });
}

interface Stage {
  agent: string;
  token: string;
  transcript: Transcript;
  /** The user went on from it with `/clear`. */
  wasCleared?: boolean;
}

/** Every conversation that the job has had, the first first. One that is gone is named. */
export async function conversationsOf(
  stateDir: string,
  record: NameRecord,
  note: (message: string) => void,
): Promise<Stage[]> {
  const found: Stage[] = [];
  const missing: Failure[] = [];
  for (const { agent, token, wasCleared } of [...record.earlier, record] as Earlier[]) {
    const transcript = await transcriptOf(stateDir, agent, token, ({ message }) => note(message));
    if (transcript) found.push({ agent, token, transcript, wasCleared });
    else missing.push(noTranscript(agent, token));
  }
  if (!found.length) {
    throw new Failure(
      "no_transcript",
      `${missing.at(-1)!.problem}, so there is nothing to hand over`,
      {
        fix: "`cleat name forget` frees the name",
      },
    );
  }
  for (const { problem } of missing) note(`${problem}. The brief goes without it`);
  return found;
}

async function stateOfTree(cwd: string): Promise<string> {
  if (!findCheckout(cwd)) return `${cwd} is not in a git repository`;
  const git = new Git(cwd, ["color.status=false", "color.ui=false", "core.quotePath=false"]);
  try {
    const [status, log] = await Promise.all([
      git.run(["status", "--short", "--branch"]),
      git.attempt(["log", "--no-show-signature", "-5", "--format=%h %<(70,trunc)%s"]),
    ]);
    const commits = log.stdout.replace(/ +$/gm, "");
    return `In ${cwd}\n$ git status --short\n${status}\n$ git log -5\n${commits}`;
  } catch (error) {
    return `In ${cwd}, where git failed: ${messageOf(error)}`;
  }
}

/** The messages that a conversation has not taken. They stay in its mailbox, since the launch may fail. */
function unreadOf(now: Conversations, conversation: Conversation): TranscriptEntry[] {
  const episode = latestOf(now, conversation);
  const waiting = episode ? new Mailbox(now.stateDir, addressOf(episode)).waiting : [];
  return told(textOfMail(waiting, false), undefined);
}

/** Writes the brief and the copy of the whole, and resolves to the new agent's first prompt. */
export async function prepareBrief(
  stateDir: string,
  record: NameRecord,
  conversations: Stage[],
  { adapter, cwd, instruction }: { adapter: Adapter; cwd: string; instruction?: string },
): Promise<string> {
  const file = briefPath(stateDir, record);
  const now = readConversations(stateDir, skipProblem);
  let history = new JobHistory(readText(file));
  function* pieces(): Generator<string> {
    for (const { agent, token, transcript, wasCleared } of conversations) {
      // `/clear` hands the mailbox on to the next conversation.
      const unread = wasCleared ? [] : unreadOf(now, { agent, providerSession: token });
      const entries = function* (): Generator<TranscriptEntry> {
        for (const part of [transcript.entries(), unread]) {
          for (const each of part) {
            history.add(each);
            yield each;
          }
        }
      };
      yield* markdownOf(agent, { ...transcript, entries });
      yield "\n";
      if (wasCleared && transcript !== conversations.at(-1)!.transcript) history = new JobHistory();
    }
  }
  const copy = copyPath(stateDir, record);
  writeAtomic(copy, pieces());
  const tree = await stateOfTree(cwd);
  const { agent, token } = record;
  const { problem } = latestOf(now, { agent, providerSession: token }) ?? {};
  const wasCleared = conversations.some((each) => each.wasCleared);
  const from = labelOf(agent);
  writeAtomic(file, briefOf({ from, history, tree, copy, wasCleared, problem }));
  return promptOf(from, adapter.launch.readsOnlyTrusted ? undefined : file, instruction);
}
