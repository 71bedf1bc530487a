// A launch in a window of its own, for `open -d`, `resume -d` and `go`. In this order:
//
// 1. The caller has prepared everything that can fail or ask, such as the workspace.
// 2. It writes the plan to a private file, and opens a window whose cleat is told only the file's id.
// 3. That cleat takes the plan out of the file, and launches it as a plain `open` would.
// 4. The caller waits until the agent has spoken, or has stayed for a moment.
// 5. If the agent ends before that, the window answers through the file, and closes. After a later
//    failure nobody listens, so the window stays open over the error.
import { requireAdapter } from "../agents/all.ts";
import { readConversations } from "../conversations/conversations.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import {
  conversationOf,
  launchPath,
  type LaunchRecord,
  readLaunch,
} from "../conversations/launches/launch_record.ts";
import {
  amendRequest,
  readRequest,
  WINDOW_REQUESTS,
  type WindowRequest,
  writeRequest,
} from "../conversations/launches/window_request.ts";
import { findById, latestOf } from "../conversations/lookup.ts";
import { shown } from "../conversations/list.ts";
import { fileIn } from "../state/folder.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { asFailure, Failure, quoted } from "../system/error.ts";
import type { ErrorCode } from "../system/error_code.ts";
import { afterLogin } from "../system/login.ts";
import { terminalOf } from "../system/process_details.ts";
import { readProcessTable } from "../system/processes.ts";
import type { Invocation } from "../system/shell.ts";
import { clip } from "../system/text.ts";
import { sleep } from "../system/time.ts";
import { TERMINAL_VARIABLES } from "../terminals/all.ts";
import type { OpenedWindow } from "../terminals/terminal.ts";
import { openWindow, OWN_VARIABLES, textOfOwnWindow } from "../terminals/window.ts";
import { holdPlannedName } from "./hold.ts";
import { checkLaunchable, launch, type LaunchPlan, type Note } from "./launch.ts";

/** An agent that has neither spoken nor ended after this long counts as launched. */
const SETTLE_MS = 3000;
const START_MS = 60_000;
const CHECK_MS = 50;
/** Listing the processes takes a subprocess. */
const LOOK_MS = 1000;
const MAX_OUTPUT = 800;

export interface WindowOptions {
  /** How the window starts this cleat. */
  cleat: Invocation;
  name: string;
  /** The agent gets this process's variables, or those that the user has after a login. */
  variables: "caller" | "login";
  isFocused?: boolean;
}

/** An agent that has been launched. */
export interface Started {
  /** `null` if a headless run is over already, and no hook has told of it. */
  episode: Episode | null;
  /** The window's name, or `null` if none was opened. */
  window: string | null;
  /** A shell line that shows the window, if it is not among those of this terminal. */
  attach: string | null;
}

/** An agent that has the prompt, or has come up with none to take, has got past its start. */
export function hasSpoken({ redeemedBy, hasPrompt, seen }: LaunchRecord): boolean {
  return redeemedBy !== null || (!hasPrompt && seen.includes("start"));
}

/** Among the requests, where the next one sweeps what a killed command has left. */
function scratchPath(stateDir: string): string {
  return fileIn(stateDir, WINDOW_REQUESTS, crypto.randomUUID());
}

/** Without a list of processes, doubt counts as running. */
function runs(pid: number): boolean {
  return readProcessTable()?.has(pid) ?? true;
}

/** Resolves once the agent is launched or `isOver` says so, to the launch as last seen. */
export async function untilLaunched(
  stateDir: string,
  id: string,
  isOver: () => boolean,
): Promise<LaunchRecord | undefined> {
  let launchedAt = Infinity;
  let last: LaunchRecord | undefined;
  for (;; await sleep(CHECK_MS)) {
    const launch = ifIntact(() => readLaunch(launchPath(stateDir, id)));
    last = launch ?? last;
    if (launch?.childPid) {
      launchedAt = Math.min(launchedAt, performance.now());
      const hasSettled = performance.now() - launchedAt > SETTLE_MS;
      if ((hasSpoken(launch) || hasSettled) && runs(launch.childPid)) return last;
    }
    if (isOver()) return last;
  }
}

/** `untilLaunched` for a window, which may answer instead, close, or start nothing. */
function watchWindow(
  stateDir: string,
  id: string,
  { name, pid }: OpenedWindow,
): Promise<LaunchRecord | undefined> {
  const began = performance.now();
  let lookedAt = began;
  return untilLaunched(stateDir, id, () => {
    const now = performance.now();
    const isDue = now - lookedAt > LOOK_MS;
    if (isDue) lookedAt = now;
    // Before the answer is read, since a window closes as soon as it has answered.
    const isClosed = isDue && pid !== undefined && !runs(pid);
    if (readRequest(stateDir, id)?.answer) return true;
    if (isClosed) {
      throw new Failure("launch_failed", `The window ${quoted(name)} closed before its agent ran`, {
        fix: "Run the job in this terminal to see why",
      });
    }
    if (now - began <= START_MS) return false;
    throw new Failure("launch_failed", `No agent has started in the window ${quoted(name)}`, {
      fix: "Look at that window to see why",
    });
  });
}

/** Throws what the window has answered, unless that is a headless run's success. */
function checkAnswer(
  answer: WindowRequest["answer"] | undefined,
  { adapter, prompt }: LaunchPlan,
  name: string,
): void {
  if (!answer) return;
  if ("message" in answer) {
    throw new Failure(answer.code as ErrorCode, answer.message, { retryable: answer.retryable });
  }
  const { exitCode, output } = answer;
  if (exitCode === 0 && prompt !== undefined) return;
  const ending = `${adapter.label} exited at once in ${quoted(name)}, with status ${exitCode}`;
  if (output) throw new Failure("launch_failed", `${ending}: ${output}`);
  throw new Failure("launch_failed", ending, { fix: "Run it without -d to see what it prints" });
}

export function episodeOf(stateDir: string, launch: LaunchRecord): Episode | null {
  const conversations = readConversations(stateDir, skipProblem);
  const episode = findById(conversations, launch.episodeId ?? "") ??
    latestOf(conversations, { agent: launch.agent, providerSession: conversationOf(launch) });
  return episode ? shown(episode) : null;
}

/**
 * Opens the window, and resolves to the wait for its agent, so that several agents can start side by
 * side. The caller must call that, and must not hold the plan's name.
 */
export async function openWindowFor(
  stateDir: string,
  plan: LaunchPlan,
  { cleat, name, variables, isFocused }: WindowOptions,
): Promise<() => Promise<Started>> {
  const needs = checkLaunchable(plan);
  const { adapter: { name: agent }, ...rest } = plan;
  const { cwd } = plan;
  const id = crypto.randomUUID();
  const env = variables === "caller" ? Deno.env.toObject() : null;
  const words = [...cleat.words, "open", `--in-window=${id}`, ...cleat.flags];
  // A terminal's server has the variables of whichever shell started it.
  const login = { cwd, isInteractive: true, needs, keeps: TERMINAL_VARIABLES };
  const command = env ? words : afterLogin(words, login);
  const withdraw = () => amendRequest(stateDir, id, null);
  const giveUp = async (error: unknown): Promise<never> => {
    await withdraw();
    throw error;
  };
  writeRequest(stateDir, id, { agent, env, plan: rest });
  const scratch = scratchPath(stateDir);
  const window = await openWindow({ name, cwd, command, isFocused, scratch }).catch(giveUp);
  return async () => {
    const launch = await watchWindow(stateDir, id, window).catch(giveUp);
    checkAnswer((await withdraw())?.answer, plan, name);
    const episode = launch ? episodeOf(stateDir, launch) : null;
    return { episode, window: window.name, attach: window.attach };
  };
}

/** Makes this process's variables the caller's, apart from those that describe this terminal. */
function adoptVariables(env: Record<string, string>): void {
  const isCarried = (name: string) => !OWN_VARIABLES.includes(name);
  for (const name of Object.keys(Deno.env.toObject()).filter(isCarried)) Deno.env.delete(name);
  for (const name of Object.keys(env).filter(isCarried)) Deno.env.set(name, env[name]);
  // gpg would ask for a commit's passphrase in the caller's terminal.
  if (env.GPG_TTY) Deno.env.set("GPG_TTY", terminalOf(Deno.pid) ?? env.GPG_TTY);
}

/** The text on one line. An error may stand before a long help, or after a banner, so both ends stay. */
function gistOf(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  if (line.length <= MAX_OUTPUT) return line;
  return `${clip(line, MAX_OUTPUT / 2)} ... ${line.slice(-MAX_OUTPUT / 2).toWellFormed()}`;
}

/** The window's side. Resolves to a failure that no caller has heard of, for the window to show. */
export async function runInWindow(
  stateDir: string,
  id: string,
  note: Note,
): Promise<string | undefined> {
  const { order, callerPid } = await amendRequest(stateDir, id, { order: null }) ?? {};
  if (!order) return "The command that opened this window has given up. Run it again";
  const tell = async (answer: () => Promise<WindowRequest["answer"]>): Promise<boolean> => {
    if (readRequest(stateDir, id) && runs(callerPid!)) {
      return !!await amendRequest(stateDir, id, { answer: await answer() });
    }
    await amendRequest(stateDir, id, null);
    return false;
  };
  try {
    if (order.env) adoptVariables(order.env);
    const plan = { ...order.plan, adapter: requireAdapter(order.agent), id };
    // They come after the agent's own last words have been read off the screen.
    const notes: string[] = [];
    const { code } = await holdPlannedName(
      stateDir,
      plan,
      () => launch(stateDir, plan, (text) => notes.push(text)),
    );
    const isTold = await tell(async () => ({
      exitCode: code,
      output: gistOf(await textOfOwnWindow(scratchPath(stateDir))),
    }));
    notes.forEach(note);
    // A signal is someone's wish to end the agent.
    if (!isTold && code > 0 && code <= 128) {
      return `${plan.adapter.label} exited with status ${code}`;
    }
  } catch (error) {
    const { code, message, retryable } = asFailure(error);
    if (!await tell(() => Promise.resolve({ code, message, retryable }))) return message;
  }
}
