// A hook's part in `cleat tell`. `conversations/messages/mailbox.ts` tells the whole protocol.
import type { AgentEvent } from "../agents/event.ts";
import { protocolOf } from "../agents/hooks.ts";
import { type Delivery, MAIL_EVENT, WAKE_UP } from "../agents/protocol.ts";
import { makeBell, removeBell, ringBell } from "../conversations/messages/bell.ts";
import { applyToEpisode } from "../conversations/episodes/apply.ts";
import { type EpisodeRecord, mailboxLeftBy } from "../conversations/episodes/episode.ts";
import { addressOf, type Mail, Mailbox } from "../conversations/messages/mailbox.ts";
import { writeReceipts } from "../conversations/messages/receipts.ts";
import { isTypedByUser, noticeOf, textOfMail } from "../conversations/messages/text.ts";
import { fits } from "../ledger/fit.ts";
import { Failure, type OnProblem, tolerate } from "../system/error.ts";
import type { HookContext } from "./context.ts";
import { type MessageSource, SEPARATOR } from "./deliver.ts";
import { canGoOn, GO_ON_DELIVERY, settleTurn } from "./go_on.ts";
import { buildReply } from "./pipeline.ts";
import { peekAtEpisode } from "./record.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";

const PLUGIN_DELIVERY: Delivery = { limit: 60_000, unit: "characters" };

/** The event as a hook with `--messages` records it. A turn that goes on must never show as over. */
export function expectingMail(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): AgentEvent {
  const { bell } = protocolOf(event.agent);
  // A client that has read its new hooks in mid-conversation watches no bell.
  const takesMessages = !bell || bell.askedOn.includes(event.name);
  // A project's hook, which takes no messages, may record the same end of the turn after this one.
  const own = { ...event, takesMessages, hook: "messages" };
  // The end of a headless run's turn may stand for the end of the run.
  const stop = { ...own, kind: "stop" as const, goesOn: true };
  return goesOnForMail(stateDir, stop, onProblem) ? stop : own;
}

function goesOnForMail(stateDir: string, event: AgentEvent, onProblem: OnProblem): boolean {
  const episode = event.isOwnEnd && peekAtEpisode(stateDir, event, onProblem);
  if (!episode || episode.state === "closed" || !canGoOn(event, episode)) return false;
  return tolerate(onProblem, () => hasDueMail(new Mailbox(stateDir, addressOf(episode)))) ?? false;
}

function hasDueMail({ waiting: [first] }: Mailbox): boolean {
  return first !== undefined && !first.needsUser;
}

/** Takes what has room in the reply beside `others`. */
async function take(
  { stateDir, event, episode, onProblem }: HookContext,
  mailbox: Mailbox,
  delivery: Delivery,
  others: string[] = [],
): Promise<{ taken: Mail[]; text: string }> {
  // To `keepGoing` a message is a new prompt, though a client may report none for it.
  if (episode?.sentBack.length && hasDueMail(mailbox)) {
    const { agent, providerSession } = event;
    const told = { agent, providerSession, kind: "activity" as const, bringsMessage: true };
    await applyToEpisode(stateDir, told, onProblem);
  }
  const isMidTurn = event.kind === "tool";
  const taken = await mailbox.take((messages) =>
    (!messages.at(-1)!.needsUser || isTypedByUser(event.prompt)) &&
    fits([...others, textOfMail(messages, isMidTurn)].join(SEPARATOR), delivery)
  );
  return { taken, text: textOfMail(taken, isMidTurn) };
}

function withNotice({ agent }: AgentEvent, reply: object, taken: Mail[]): object {
  return { ...reply, ...taken.length && protocolOf(agent).notice?.(noticeOf(taken)) };
}

async function replyToPlugin(context: HookContext, address: string): Promise<object> {
  const { stateDir, payload } = context;
  const bell = makeBell(stateDir, address);
  if (payload.take !== true) return { bell };
  const { text } = await take(context, new Mailbox(stateDir, address), PLUGIN_DELIVERY);
  return { bell, text: text || undefined };
}

/**
 * It looks again now that the stop is on record. A sender posts first and reads the state second,
 * so either this finds the message, or the sender finds the agent idle.
 */
async function replyToStop(context: HookContext, address: string): Promise<object | undefined> {
  const { stateDir, event, mayGoOn } = context;
  const mailbox = new Mailbox(stateDir, address);
  if (!mayGoOn) {
    if (mailbox.hasMail) ringBell(stateDir, address);
    return undefined;
  }
  let taken: Mail[] = [], text = "";
  try {
    ({ taken, text } = await take(context, mailbox, GO_ON_DELIVERY));
  } finally {
    await settleTurn(context, text !== "");
  }
  return text ? withNotice(event, protocolOf(event.agent).goOn!.reply(text), taken) : undefined;
}

async function dropMail(
  { stateDir, onProblem }: HookContext,
  episode: EpisodeRecord,
): Promise<void> {
  const address = addressOf(episode);
  removeBell(stateDir, address);
  if (mailboxLeftBy(episode)) return;
  const count = await new Mailbox(stateDir, address).empty();
  // `stop` tells its user itself.
  if (!count || episode.endReason === "stopped") return;
  const job = episode.name ?? `The conversation ${shortId(episode.id)}`;
  onProblem(new Failure("closed", `${job} has ended, with ${count} of its messages unread`));
}

async function replyWithText(
  context: HookContext,
  address: string,
  sources: MessageSource[],
): Promise<object | undefined> {
  const { stateDir, event } = context;
  let taken: Mail[] = [];
  // It comes last, so that no slow source runs between the taking and the printing.
  const mail: MessageSource = async (_context, channel, earlier = []) => {
    const others = earlier.map(({ text }) => text);
    const found = await take(context, new Mailbox(stateDir, address), channel, others);
    taken = found.taken;
    return taken.length ? [{ name: "mail", text: found.text }] : [];
  };
  const isMoment = event.kind === "prompt" ||
    (event.kind === "tool" && event.tool?.phase !== "before");
  const line = await buildReply(context, isMoment ? [...sources, mail] : sources);
  const reply = line ? withNotice(event, JSON.parse(line), taken) : undefined;
  const { bell } = protocolOf(event.agent);
  return bell?.askedOn.includes(event.name)
    ? bell.watch(event, makeBell(stateDir, address), reply)
    : reply;
}

/** `buildReply` for a hook with `--messages`. */
export async function buildReplyWithMail(
  context: HookContext,
  sources: MessageSource[],
): Promise<string | null> {
  const { stateDir, event, payload, episode, onProblem } = context;
  if (!episode || event.subagent) return await buildReply(context, sources);
  const address = addressOf(episode);
  const received = event.kind === "prompt" ? payload.prompt : payload.received;
  if (typeof received === "string") tolerate(onProblem, () => writeReceipts(stateDir, received));

  let reply: object | undefined;
  if (episode.state === "closed") {
    if (episode.endReason !== "clear") await dropMail(context, episode);
  } else if (event.name === MAIL_EVENT) reply = await replyToPlugin(context, address);
  else if (event.name === protocolOf(event.agent).bell?.ringsAs) {
    return hasDueMail(new Mailbox(stateDir, address)) ? WAKE_UP : null;
  } else if (event.kind === "stop") reply = await replyToStop(context, address);
  else reply = await replyWithText(context, address, sources);
  return reply ? JSON.stringify(reply) : null;
}
