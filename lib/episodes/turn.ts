// What an event does to an open episode's turn: who works, who waits, and for what.
import type { EpisodeRecord } from "./episode.ts";
import type { EpisodeEvent } from "./transition.ts";

type Turn = Pick<
  EpisodeRecord,
  "state" | "since" | "waitingIn" | "asks" | "problem" | "turnAt" | "isTurnOver" | "running"
>;

export const MAX_SUBAGENTS = 32;

export function turnAfter(before: Turn, event: EpisodeEvent, now: string): Turn {
  const { kind, subagent, problem } = event;
  const isWork = !subagent && (kind === "prompt" || kind === "tool");
  const isStop = !subagent && kind === "stop";
  const isNewTurn = isWork && (kind === "prompt" || before.isTurnOver);
  const isTurnOver = isStop || (before.isTurnOver && !isWork);
  const running = runningAfter(before, event);
  const dialog = dialogAfter(before, event, running);
  const state = dialog ? "waiting" : stateAfter(before, event, isTurnOver, running);
  const isNewDialog = kind === "permission" && !event.windowUnknown;
  return {
    state,
    since: state !== before.state || isNewTurn || isNewDialog ? now : before.since,
    waitingIn: dialog?.waitingIn ?? null,
    asks: dialog?.asks ?? null,
    // A failed turn may stop twice, and only the first says why.
    problem: isWork ? null : (isStop ? problem : undefined) ?? before.problem,
    turnAt: isNewTurn ? now : before.turnAt,
    isTurnOver,
    running,
  };
}

/** A subagent that dies sends no stop, so each prompt of the user's starts the count again. */
function runningAfter({ running }: Turn, event: EpisodeEvent): string[] {
  const { kind, subagent } = event;
  if (event.running) return event.running.slice(0, MAX_SUBAGENTS);
  if (!subagent) return kind === "prompt" ? [] : running;
  const others = running.filter((id) => id !== subagent);
  if (kind === "prompt") return [...others, subagent].slice(-MAX_SUBAGENTS);
  return kind === "stop" ? others : running;
}

/** The dialog that is open after the event, if any. */
function dialogAfter(
  before: Turn,
  { kind, subagent = "", windowUnknown, asks }: EpisodeEvent,
  running: string[],
): Pick<Turn, "waitingIn" | "asks"> | undefined {
  const open = before.state === "waiting" ? before : undefined;
  if (kind === "permission") {
    if (!windowUnknown) return { waitingIn: subagent, asks: asks ?? null };
    return { waitingIn: open?.waitingIn ?? null, asks: open?.asks ?? asks ?? null };
  }
  if (!open || (kind !== "prompt" && kind !== "tool" && kind !== "stop")) return open;
  // One window's tool says nothing about another window's open dialog.
  const { waitingIn } = open;
  const isAnswered = waitingIn === null || waitingIn === subagent ||
    (!subagent && kind !== "tool" && !running.includes(waitingIn));
  return isAnswered ? undefined : open;
}

/** The state where no dialog is open. */
function stateAfter(
  before: Turn,
  { kind, subagent }: EpisodeEvent,
  isTurnOver: boolean,
  running: string[],
): Turn["state"] {
  if (kind === "stop" && isTurnOver) return running.length ? "working" : "idle";
  if (kind === "prompt" || before.state === "waiting") return "working";
  return kind === "tool" && !subagent ? "working" : before.state;
}
