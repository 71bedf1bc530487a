// What an event does to an open episode's turn: who works, who waits, and for what.
import { MAX_DETAIL } from "../../state/conversation.ts";
import { clip } from "../../system/text.ts";
import type { EpisodeRecord } from "./episode.ts";
import type { EpisodeEvent } from "./event.ts";

type Turn = Pick<
  EpisodeRecord,
  | "state"
  | "since"
  | "waitingIn"
  | "asks"
  | "problem"
  | "turnAt"
  | "isTurnOver"
  | "isCutOff"
  | "running"
  | "dialogs"
  | "answeredBy"
  | "timesGoneOn"
  | "goesOnFor"
  | "hasEndedTurn"
>;

export const MAX_SUBAGENTS = 32;

/** The hooks on one end of a turn come in any order, and one that sends the agent back prevails. */
export function goesOnForAfter({ goesOnFor }: Turn, event: EpisodeEvent): string[] {
  const { kind, subagent, isOwnEnd, goesOn, hook = "" } = event;
  if (!isOwnEnd) return !subagent && ["prompt", "tool", "stop"].includes(kind) ? [] : goesOnFor;
  return [...goesOnFor.filter((other) => other !== hook), ...goesOn ? [hook] : []];
}

export function turnAfter(before: Turn, event: EpisodeEvent, now: string): Turn {
  const { kind, subagent, problem, goesOn } = event;
  const goesOnFor = goesOnForAfter(before, event);
  const isWork = !subagent && (kind === "prompt" || kind === "tool" || goesOn === true);
  const isStop = !subagent && kind === "stop" && !goesOn && !goesOnFor.length;
  const isNewTurn = isWork && (kind === "prompt" || before.isTurnOver);
  const isTurnOver = isStop || (before.isTurnOver && !isWork);
  const running = runningAfter(before, event);
  const dialog = dialogAfter(before, event, running, now);
  const state = dialog ? "waiting" : stateAfter(before, event, isTurnOver, running);
  const isNewDialog = kind === "permission" && !event.windowUnknown && dialog!.dialogs.length < 2;
  return {
    state,
    since: state !== before.state || isNewTurn || isNewDialog ? now : before.since,
    waitingIn: dialog?.waitingIn ?? null,
    asks: dialog?.asks ?? null,
    dialogs: dialog?.dialogs ?? [],
    answeredBy: dialog ? event.call ?? before.answeredBy : null,
    // A failed turn may stop twice, and only the first says why.
    problem: isWork ? null : (isStop ? problem : undefined) ?? before.problem,
    turnAt: isNewTurn ? now : before.turnAt,
    isTurnOver,
    isCutOff: before.isCutOff && !isWork,
    running,
    hasEndedTurn: !isWork &&
      (before.hasEndedTurn || (event.isOwnEnd === true && !goesOnFor.length)),
    goesOnFor,
    timesGoneOn: isStop ? 0 : before.timesGoneOn + (goesOn ? 1 : 0),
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

type Dialog = Pick<Turn, "waitingIn" | "asks" | "dialogs">;

/** Nobody answers one dialog and gets the next within this time, so two that close are open together. */
const TOGETHER_MS = 1000;
const MAX_DIALOGS = 8;

function showing(waitingIn: string | null, dialogs: string[]): Dialog {
  return { waitingIn, dialogs, asks: clip(dialogs.join("; "), MAX_DETAIL) || null };
}

/** The dialog that is open after the event, if any. */
function dialogAfter(
  before: Turn,
  event: EpisodeEvent,
  running: string[],
  now: string,
): Dialog | undefined {
  const { kind, subagent = "", windowUnknown, asks, answers } = event;
  const open = before.state === "waiting" ? before : undefined;
  const asked = asks ? [asks] : [];
  if (kind === "permission") {
    if (windowUnknown) return open?.asks ? open : showing(open?.waitingIn ?? null, asked);
    const isTogether = open?.waitingIn === subagent && !event.isNextDialog &&
      Date.parse(now) - Date.parse(open.since ?? "") < TOGETHER_MS;
    return showing(
      subagent,
      [...new Set([...isTogether ? open.dialogs : [], ...asked])].slice(0, MAX_DIALOGS),
    );
  }
  if (!open || (kind !== "prompt" && kind !== "tool" && kind !== "stop")) return open;
  // One window's tool says nothing about another window's open dialog.
  const { waitingIn, dialogs } = open;
  const isAnswered = waitingIn === null || waitingIn === subagent ||
    (!subagent && kind !== "tool" && !running.includes(waitingIn));
  if (!isAnswered || answers === "none" || event.call === open.answeredBy) return open;
  return answers === "one" && dialogs.length > 1 ? showing(waitingIn, dialogs.slice(1)) : undefined;
}

/** The state where no dialog is open. */
function stateAfter(
  before: Turn,
  { kind, subagent, awaitsPrompt, goesOn }: EpisodeEvent,
  isTurnOver: boolean,
  running: string[],
): Turn["state"] {
  if (awaitsPrompt && before.state === "idle") return "starting";
  if (kind === "stop" && isTurnOver) return running.length ? "working" : "idle";
  if (kind === "prompt" || goesOn || before.state === "waiting") return "working";
  return kind === "tool" && !subagent ? "working" : before.state;
}
