import type { Conversations } from "../conversations/conversations.ts";
import { isLive, type ListedEpisode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { markSeen } from "../conversations/episodes/seen.ts";
import { namesOf } from "../conversations/names/records.ts";
import { Failure } from "../system/error.ts";
import { processEnv } from "../system/platform.ts";
import { run } from "../system/run.ts";
import { commandLine, type Invocation, shellOf } from "../system/shell.ts";
import { compareText } from "../system/text.ts";
import { TERMINAL_VARIABLES } from "../terminals/all.ts";
import { ownPane } from "../terminals/find.ts";
import { show } from "../terminals/show.ts";
import type { Pane } from "../terminals/terminal.ts";
import { needsUser, selectEpisodes } from "../watch/listing.ts";
import { isLaunchOf } from "../watch/runs.ts";
import { lendTerminal } from "./foreground.ts";
import type { Note } from "./launch.ts";
import { labelOf } from "./recipient.ts";
import { resumeEpisode, resumeInWindow } from "./resume.ts";
import { type AgentTerminal, whereIs } from "./terminal.ts";

const GO_VARIABLE = "CLEAT_GO";
const GO_TIMEOUT_MS = 30_000;

export interface Arrival {
  /** A terminal's name, `command` or `resume`, or `none` if cleat can only say where the agent is. */
  via: string;
  pid: number | null;
  tty: string | null;
  /** As its terminal names it: in tmux, `session:window.pane`. */
  pane: string | null;
}

export interface GoResult {
  arrival: Arrival;
  /** For people. */
  message: string;
  /** The last step, which takes this terminal over until it ends. */
  takeOver?(): Promise<Deno.CommandStatus>;
}

export interface GoOptions {
  hasTerminal: boolean;
  /** A resumed agent gets a new window, since this terminal is in use. */
  keepsTerminal?: boolean;
  cleat: Invocation;
  note: Note;
}

/** The first in the list who needs the user. Dialogs that the user has left open come last, and take turns. */
export function firstInLine({ open }: Conversations): ListedEpisode {
  const [found] = selectEpisodes(open)
    // The hand episode is the user's own.
    .filter((e) => needsUser(e) && (e.providerSession || e.state === "starting") && !e.handedTo)
    .sort((a, b) => compareText(a.seenAt ?? "", b.seenAt ?? ""));
  if (found) return found;
  throw new Failure("not_found", "No agent needs you", { fix: "Name one, or see `cleat ls`" });
}

async function runGoCommand(
  line: string,
  episode: ListedEpisode,
  { pid, tty, variables }: AgentTerminal,
): Promise<void> {
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) =>
    !TERMINAL_VARIABLES.includes(name)
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...variables,
    CLEAT_AGENT_PID: String(pid ?? ""),
    CLEAT_AGENT_TTY: tty ?? "",
    CLEAT_AGENT_CWD: episode.cwd ?? "",
    CLEAT_EPISODE: episode.id,
  };
  const shell = shellOf() === "powershell"
    ? ["powershell", "-NoProfile", "-Command"]
    : ["/bin/sh", "-c"];
  const { code, stderr } = await run([...shell, line], { env, timeoutMs: GO_TIMEOUT_MS });
  if (code) {
    throw new Failure(
      "command_failed",
      `${GO_VARIABLE} failed: ${stderr.trim() || `status ${code}`}`,
    );
  }
}

async function bringBack(
  stateDir: string,
  episode: ListedEpisode,
  { hasTerminal, keepsTerminal, cleat, note }: GoOptions,
): Promise<GoResult> {
  const arrival = { via: "resume", pid: null, tty: null, pane: null } as const;
  if ((keepsTerminal || !hasTerminal) && (await ownPane())?.open) {
    const { window } = await resumeInWindow(stateDir, episode, cleat, true);
    return { arrival, message: `Resumed in the window ${window}` };
  }
  if (hasTerminal) {
    return {
      arrival,
      message: "",
      takeOver: () => resumeEpisode(stateDir, episode, note),
    };
  }
  throw new Failure(
    "cannot_resume",
    `${labelOf(episode)} is not running, and there is no terminal to resume it in`,
    {
      fix: `Run this in a terminal, or open a window with \`cleat resume -d ${
        shortId(episode.id)
      }\``,
    },
  );
}

/** Where the agent is now that was launched for this conversation. Until it exits, nothing can resume that. */
function movedOnFrom(
  { stateDir, launches, open }: Conversations,
  { agent, providerSession }: ListedEpisode,
): ListedEpisode | undefined {
  if (providerSession === null) return undefined;
  const names = namesOf(stateDir, agent, providerSession);
  const holders = launches.filter(({ key, resumes, redeemedBy, followers }) =>
    resumes === providerSession ||
    ([redeemedBy, ...followers].includes(providerSession) &&
      names.some(({ project, name }) => project === key?.project && name === key.name))
  );
  return open.filter(isLive).findLast((each) => holders.some((launch) => isLaunchOf(launch, each)));
}

/** Takes the user to an episode's agent, and resumes one that is not running. */
export async function goTo(
  conversations: Conversations,
  episode: ListedEpisode,
  options: GoOptions,
): Promise<GoResult> {
  const running = isLive(episode) ? episode : movedOnFrom(conversations, episode);
  if (running && running !== episode) {
    options.note(
      `The agent of ${labelOf(episode)} is now in another conversation, ${shortId(running.id)}`,
    );
  }
  const result = running
    ? await reach(conversations, running, options)
    : await bringBack(conversations.stateDir, episode, options);
  // Also where cleat could only say where it is, or `go` would never get past this agent.
  markSeen(conversations.stateDir, running ?? episode, ({ message }) => options.note(message));
  return result;
}

async function goToPane(pane: Pane, arrival: Arrival, hasTerminal: boolean): Promise<GoResult> {
  const { attach, stuckAt } = await show(pane, hasTerminal);
  const place = `It is in the ${pane.terminal} pane ${pane.label}`;
  if (attach && hasTerminal) return { arrival, message: "", takeOver: () => lendTerminal(attach) };
  if (attach) return { arrival, message: `${place}: ${commandLine("posix", attach)}` };
  if (!stuckAt) return { arrival, message: "" };
  return { arrival: { ...arrival, via: "none" }, message: `${place}. ${stuckAt.limit}` };
}

async function reach(
  conversations: Conversations,
  episode: ListedEpisode,
  options: GoOptions,
): Promise<GoResult> {
  const where = await whereIs(episode, conversations);
  const { pid, tty, pane } = where;
  const arrival = (via: Arrival["via"]) => ({ via, pid, tty, pane: pane?.label ?? null });
  const line = processEnv(GO_VARIABLE);
  if (line && pid && !episode.isElsewhere) {
    await runGoCommand(line, episode, where);
    return { arrival: arrival("command"), message: "" };
  }
  if (pane?.focus || pane?.server) {
    return await goToPane(pane, arrival(pane.terminal), options.hasTerminal);
  }
  const facts = [
    episode.isElsewhere
      ? "in another container or on another machine"
      : pid
      ? `as pid ${pid}`
      : "as a process that cleat does not know",
    pane && `in the ${pane.terminal} pane ${pane.label}`,
    tty && `on ${tty}`,
    episode.cwd && `in ${episode.cwd}`,
    // They help to write a CLEAT_GO for a terminal that cleat does not know.
    ...Object.entries(pane ? {} : where.variables).map(([name, value]) => `${name}=${value}`),
  ];
  const advice = pane?.limit ?? (tty && `Set ${GO_VARIABLE} to a command that takes you there`);
  const hint = advice ? `. ${advice}` : "";
  return {
    arrival: arrival("none"),
    message: `${episode.agent} runs ${facts.filter(Boolean).join(", ")}${hint}`,
  };
}
