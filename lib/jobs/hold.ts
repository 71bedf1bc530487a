import { skipProblem } from "../state/record.ts";
import { Failure, hasCode, quoted } from "../system/error.ts";
import { safeFileName } from "../system/file_name.ts";
import { tryLock } from "../system/lock.ts";
import { commandLine } from "../system/shell.ts";
import { readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { openRecordOf } from "../conversations/episodes/query.ts";
import {
  type NameKey,
  namePath,
  type NameRecord,
  readName,
} from "../conversations/names/records.ts";
import { type LaunchRecord, listLaunches } from "../conversations/launches/launch_record.ts";
import { qualified } from "../conversations/job_name.ts";
import { projectOf } from "../git/checkout.ts";
import { checkAtRest } from "./hand_over.ts";

function goThere(which: string): string {
  return `Go there with \`${commandLine("posix", ["cleat", "go", which])}\`, or wait until it ends`;
}

function busy(what: string, holder: string, fix: string): Failure {
  return new Failure("busy", `${what} is in use by ${holder}`, { fix, retryable: true });
}

/** Runs `work` under a launch's own lock, which no other launcher waits for. */
async function holding<T>(
  stateDir: string,
  parts: string[],
  what: string,
  isHolder: (launch: LaunchRecord) => boolean,
  work: () => Promise<T>,
): Promise<T> {
  const lock = tryLock(`${stateDir}/locks/launches/${safeFileName(...parts)}`);
  if (!lock) {
    const holder = listLaunches(stateDir).find(isHolder);
    const who = holder &&
      `${holder.agent} (pid ${holder.childPid ?? holder.launcherPid}, in ${holder.cwd})`;
    const { project, name = parts.at(-1)! } = holder?.key ?? {};
    const job = project && project !== projectOf(".") ? qualified(project, name) : name;
    throw busy(what, who ?? "a cleat that has just started", goThere(job));
  }
  try {
    return await work();
  } finally {
    lock.close();
  }
}

/**
 * Each hand-over gives a name a new lock, since the agent that it leaves may stay open and keep the
 * old one. `handOvers` is how many the name has had, or is about to have.
 */
export function holdName<T>(
  stateDir: string,
  key: NameKey,
  work: () => Promise<T>,
  handOvers: number = readName(namePath(stateDir, key))?.handOvers ?? 0,
): Promise<T> {
  const { project, name } = key;
  const isHolder = ({ key }: LaunchRecord) => key?.name === name && key.project === project;
  const kind = handOvers ? `name-${handOvers}` : "name";
  return holding(stateDir, [kind, project, name], `The name ${quoted(name)}`, isHolder, work);
}

/** `isOpen`: the agent that hands the name over still runs, and so has the old lock. */
export function holdForHandOver<T>(
  stateDir: string,
  { project, name, handOvers }: NameRecord,
  isOpen: boolean,
  work: () => Promise<T>,
): Promise<T> {
  const start = () => holdName(stateDir, { project, name }, work, handOvers + 1);
  // The old lock keeps the old conversation from being resumed meanwhile, unless that is open.
  return isOpen ? start() : holdName(stateDir, { project, name }, start);
}

/** The part of a `LaunchPlan` that says what its name was bound to. */
interface Planned {
  key: NameKey | null;
  token?: string;
  fork?: boolean;
  replaces?: string;
}

/** Holds the name of a plan that was made without it, or in another process, if that still fits. */
export function holdPlannedName<T>(
  stateDir: string,
  { key, token, fork, replaces }: Planned,
  work: () => Promise<T>,
): Promise<T> {
  if (!key) return work();
  const read = () => readName(namePath(stateDir, key));
  const ifUnchanged = () => {
    if (read()?.token === (replaces ?? (fork ? undefined : token))) return work();
    throw new Failure("busy", `Another command has just changed the name ${quoted(key.name)}`, {
      fix: "Try again",
      retryable: true,
    });
  };
  const old = replaces !== undefined && read();
  return old
    ? holdForHandOver(stateDir, old, checkAtRest(stateDir, old), ifUnchanged)
    : holdName(stateDir, key, ifUnchanged);
}

/** Also refuses a conversation that is live in an agent that cleat did not launch. */
export function holdConversation<T>(
  stateDir: string,
  agent: string,
  token: string,
  work: () => Promise<T>,
): Promise<T> {
  const what = `The conversation ${quoted(token)}`;
  return holding(
    stateDir,
    ["conversation", agent, token],
    what,
    ({ resumes }) => resumes === token,
    () => {
      const conversation = { agent, providerSession: token };
      // A record that is sound, but that this release cannot read, may be a running agent's.
      openRecordOf(stateDir, conversation, (problem) => {
        if (!hasCode(problem, "corrupt_record")) throw problem;
      });
      const episode = readConversations(stateDir, skipProblem).openOf(conversation);
      if (!episode || !isLive(episode)) return work();
      const { id, pid, cwd } = episode;
      const details = [`id ${shortId(id)}`, pid && `pid ${pid}`, cwd && `in ${cwd}`].filter(
        Boolean,
      );
      const fix = pid && !episode.isElsewhere
        ? goThere(shortId(id))
        : `${goThere(shortId(id))}. If it has died, close it with \`cleat episode end ${
          shortId(id)
        }\``;
      throw busy(what, `${agent} (${details.join(", ")})`, fix);
    },
  );
}
