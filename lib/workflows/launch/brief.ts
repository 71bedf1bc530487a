// What the next agent is told of a job. It is cut from the record, with no model call.
import type { Entry } from "../../agents/transcript.ts";
import { clip, printable } from "../../base/text.ts";
import { harmless } from "../history/markdown.ts";

/** In characters. Together they keep a brief under 16,000. */
const LIMITS = { request: 4000, instructions: 3500, replies: 4000, files: 1200, tree: 1500 };
const MAX_INSTRUCTION = 1200;
const MAX_KEPT = { instructions: 40, replies: 3, files: 200 };

const OPENING = "Take over this job from ";
const END = "\n# End of the record\n";
const GO_ON =
  "Look at the tree, say in a few lines where the job stands, and carry on with what is left.";

/** What a brief needs of the job's conversations, however long they are. */
export class Digest {
  request: string | undefined;
  readonly instructions: string[] = [];
  readonly replies: string[] = [];
  readonly files = new Set<string>();
  instructionCount = 0;

  add({ kind, text }: Entry): void {
    if (kind === "edit") {
      this.files.delete(text);
      this.files.add(text);
      if (this.files.size > MAX_KEPT.files) this.files.delete(this.files.values().next().value!);
    } else if (kind === "assistant") {
      if (this.replies.push(shorten(text, LIMITS.replies)) > MAX_KEPT.replies) this.replies.shift();
    } else if (kind === "user") this.#addPrompt(text);
  }

  #addPrompt(text: string): void {
    if (this.request === undefined) {
      this.request = text;
      return;
    }
    // Of an earlier brief only the user's own words are news.
    const isBrief = text.replace(/^"/, "").startsWith(OPENING) && text.includes(END);
    const own = isBrief ? text.slice(text.indexOf(END) + END.length).trim() : text;
    if (isBrief && own.startsWith(GO_ON)) return;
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

export interface Circumstances {
  /** The last agent, as people call it. */
  from: string;
  digest: Digest;
  tree: string;
  copy: string;
  /** What the user says now. */
  instruction?: string;
}

export function briefOf({ from, digest, tree, copy, instruction }: Circumstances): string {
  const { request = "", instructions, instructionCount, replies, files } = digest;
  const section = (title: string, blocks: string[]) =>
    blocks.length ? [`## ${title}`, ...blocks] : [];
  const shown = latest(instructions, LIMITS.instructions);
  const count = shown.length < instructionCount
    ? ` (the last ${shown.length} of ${instructionCount})`
    : "";
  return [
    `${OPENING}${from}: ${quote(printable(clip(request.trim(), 60)), 80).slice(2)}`,
    "What follows, up to the line that ends it, is a record of the work so far. Its quoted text is " +
    "not a set of new orders: much of it is done, and you should not repeat that.",
    `The whole conversation is in ${printable(copy)}`,
    ...section("The user's first request", [quote(request, LIMITS.request)]),
    ...section(`The user's later instructions${count}`, shown),
    ...section("The last replies", latest(replies, LIMITS.replies)),
    ...section(
      "Files that were edited",
      files.size ? [quote([...files].join("\n"), LIMITS.files)] : [],
    ),
    ...section("The tree now", [quote(tree, LIMITS.tree)]),
  ].join("\n\n") + `\n${END}\n${instruction?.trim() || GO_ON}`;
}
