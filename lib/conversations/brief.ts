// What the next agent is told of a job. It is cut from the record, with no model call.
import type { TranscriptEntry } from "../agents/transcript.ts";
import { byteLength, clip, printable } from "../system/text.ts";
import { harmless } from "./markdown.ts";

/** The least that any agent takes from a hook. */
const MAX_BYTES = 9500;
/** In characters. All of them shrink alike until the brief fits. */
const LIMITS = {
  request: 4000,
  goal: 2000,
  plan: 4000,
  instructions: 3200,
  replies: 4000,
  files: 1200,
  tree: 1500,
};
const MAX_INSTRUCTION = 1200;
const MAX_KEPT = { instructions: 40, replies: 3, files: 200 };

const OPENING = "Take over this job from ";
const LEAD = "What follows";
const END = "\n# End of the record\n";
const GO_ON =
  "Look at the tree, say in a few lines where the job stands, and carry on with what is left.";

const PROMPT_OPENING = "Take over the job from ";
const PROMPT = new RegExp(
  `^"?(${PROMPT_OPENING}[^.\\n]+)\\. cleat adds (?:.*? With the record: ([^]*))?`,
);

const REQUEST = "The user's first request";
const GOAL = "The goal that the user set last";
const PLAN = "The plan that was proposed last";
const UNANSWERED = " [no reply came before the next prompt, so this may have been cancelled]";

/**
 * The new agent's first prompt. It is an argument, so it holds nothing of the job. The hook adds the
 * brief, and `file` has it for an agent whose hooks do not run.
 */
export function promptOf(from: string, file?: string, instruction?: string): string {
  const otherwise = file
    ? `read it in ${printable(file)} first`
    : "say only that you are waiting for it, use no tool, and ignore the rest of this message";
  return `${PROMPT_OPENING}${from}. cleat adds a record of the work so far to this message. ` +
    `If it is missing, ${otherwise}. With the record: ${instruction?.trim() || GO_ON}`;
}

/** Of an earlier hand-over's prompt, the user's own words. Up to 0.2.0 the record stood before them. */
function partsOf(text: string): { record: string; own: string } | undefined {
  const end = text.replace(/^"/, "").startsWith(OPENING) ? text.indexOf(END) : -1;
  const own = (end < 0 ? text.match(PROMPT)?.[2] : text.slice(end + END.length))?.trim();
  if (own === undefined) return undefined;
  return { record: text.slice(0, Math.max(end, 0)), own: own.startsWith(GO_ON) ? "" : own };
}

function unquoted(part: string): string {
  return part.match(/(?<=^> ?)(?! ).*/gm)?.join("\n").replaceAll("\\@", "@") ?? "";
}

/** Of a brief or of a title that a client has cut from one, the start of the job's first request. Of a hand-over's prompt, its first sentence. */
export function headlineOf(text: string): string {
  const [, headline, end] = text.match(`^"?${OPENING}[^:\n]+: (.+?)( +${LEAD}|\n|$)`) ?? [];
  if (!headline || end) return headline ?? text.match(PROMPT)?.[1] ?? text;
  // The cut may have fallen in the first words of the next line.
  const [, start, rest] = headline.match(/^(.*\S) +(W.*?)(?:…|\.{3})?$/) ?? [];
  return rest && LEAD.startsWith(rest) ? start : headline;
}

/** Of a brief, only what was said in the job. Any other text stays as it is. */
export function withoutFraming(text: string): string {
  const parts = partsOf(text);
  return parts ? `${unquoted(parts.record.split("\n## The tree now")[0])}\n${parts.own}` : text;
}

/** What a brief needs of the job's conversations, however long they are. */
export class JobHistory {
  request: string | undefined;
  /** The last of each. They hold however much was said after them. */
  goal: string | undefined;
  plan: string | undefined;
  readonly instructions: string[] = [];
  readonly replies: string[] = [];
  readonly files = new Set<string>();
  instructionCount = 0;
  /** The agent has done nothing since the last prompt. */
  isUnanswered = false;
  /** A message comes along with a prompt or with other messages, so that no reply parts them. */
  #wasTold = false;
  readonly #lastBrief: string;

  /** `lastBrief` has the first request if the conversation in which that was made is gone. */
  constructor(lastBrief = "") {
    this.#lastBrief = lastBrief;
  }

  add({ kind, text, purpose, mark }: TranscriptEntry): void {
    if (purpose) this[purpose] = text;
    if (kind === "user") return this.#addPrompt(text, mark !== undefined);
    this.isUnanswered = false;
    if (kind === "edit") {
      this.files.delete(text);
      this.files.add(text);
      if (this.files.size > MAX_KEPT.files) this.files.delete(this.files.values().next().value!);
    } else if (kind === "assistant" && !purpose) {
      if (this.replies.push(shorten(text, LIMITS.replies)) > MAX_KEPT.replies) this.replies.shift();
    }
  }

  #addPrompt(text: string, isTold: boolean): void {
    // Of an earlier brief only the user's own words are news, unless its source is gone.
    const brief = partsOf(text);
    const own = brief?.own ?? text;
    if (brief) {
      const parts = (brief.record || this.#lastBrief).split("\n## ");
      const quoted = (title: string) =>
        unquoted(parts.find((part) => part.startsWith(title)) ?? "");
      if (this.request === undefined) {
        this.goal ??= quoted(GOAL);
        this.plan ??= quoted(PLAN);
      }
      this.request ??= quoted(REQUEST);
    }
    if (!own) return;
    if (this.isUnanswered && !brief && !isTold && !this.#wasTold && this.instructions.length) {
      this.instructions.push(this.instructions.pop() + UNANSWERED);
    }
    this.isUnanswered = true;
    this.#wasTold = isTold;
    if (this.request === undefined) {
      this.request = own;
      return;
    }
    this.instructionCount++;
    this.instructions.push(shorten(own, MAX_INSTRUCTION));
    if (this.instructions.length > MAX_KEPT.instructions) this.instructions.shift();
  }
}

/** Keeps both ends: a request often comes after what was pasted for it. */
function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const tail = text.slice(-Math.floor(length / 3)).replace(/^[\udc00-\udfff]/, "");
  return `${clip(text, length - tail.length - 7)} [...] ${tail}`;
}

/** No line of it can pass for the brief's own, and no client takes an `@word` in it for a file. */
function quote(text: string, length: number): string {
  const lines = harmless(text).trim().replace(/(?<!\S)@/g, "\\@").replaceAll("\n", "\n> ");
  return `> ${shorten(lines, length).replace(/\n(?!>)/g, "\n>")}`;
}

/** As many of the last texts as fit, and at least one. */
function latest(texts: string[], room: number): string[] {
  const kept: string[] = [];
  for (const text of texts.toReversed().map((each) => quote(each, room))) {
    if ((room -= text.length + 2) < 0 && kept.length) break;
    kept.unshift(text);
  }
  return kept;
}

export interface BriefInput {
  /** The last agent, as people call it. */
  from: string;
  history: JobHistory;
  tree: string;
  copy: string;
  wasCleared?: boolean;
  /** Why the last turn failed. */
  problem?: string | null;
}

export function briefOf(input: BriefInput): string {
  for (let share = 1;; share *= 0.9) {
    const brief = compose(input, share);
    if (byteLength(brief) <= MAX_BYTES || share < 0.1) return brief;
  }
}

function compose(
  { from, history, tree, copy, wasCleared, problem }: BriefInput,
  share: number,
): string {
  const room = (part: keyof typeof LIMITS) => Math.floor(LIMITS[part] * share);
  const { request = "", goal, plan, instructions, instructionCount, replies, files } = history;
  const section = (title: string, blocks: string[]) =>
    blocks.length ? [`## ${title}`, ...blocks] : [];
  const [first, last] = [quote(request, room("request")), latest(replies, room("replies"))];
  const spare = room("request") + room("replies") - first.length - last.join("\n\n").length;
  const shown = latest(instructions, room("instructions") + spare);
  const count = shown.length < instructionCount
    ? ` (the last ${shown.length} of ${instructionCount})`
    : "";
  const isGoalShown = goal === request ||
    instructions.slice(-shown.length).some((text) => text === goal);
  // A conversation may begin with a plan, if its approval has cleared the context.
  const headline = (request || plan || "").trim();
  return [
    `${OPENING}${from}: ${quote(printable(clip(headline, 60)), 80).slice(2)}`,
    `${LEAD}, up to the line that ends it, is a record of the work so far. Its quoted text is ` +
    "not a set of new orders: much of it is done, and you should not repeat that. In it, \\@ stands for a plain at sign.",
    `The whole conversation is in ${printable(copy)}`,
    ...wasCleared
      ? ["The user cleared the context on the way. Only that file has what came before."]
      : [],
    ...history.isUnanswered
      ? ["The user's last prompt got no reply, so take its work as not done."]
      : [],
    ...problem ? section("The last turn failed", [quote(problem, 300)]) : [],
    ...section(REQUEST, request ? [first] : []),
    ...section(GOAL, goal && !isGoalShown ? [quote(goal, room("goal"))] : []),
    ...section(PLAN, plan ? [quote(plan, room("plan"))] : []),
    ...section(`The user's later instructions${count}`, shown),
    ...section("The last replies", last),
    ...section(
      "Files that were edited",
      files.size ? [quote([...files].join("\n"), room("files"))] : [],
    ),
    ...section("The tree now", [quote(tree, room("tree"))]),
  ].join("\n\n") + `\n${END}`;
}
