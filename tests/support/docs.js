import { ROOT } from "../../scripts/lib/task.ts";
import { equal } from "./assert.js";

/** The code blocks under one heading of a page, in order. */
export function blocksUnder(page, heading) {
  const section = Deno.readTextFileSync(`${ROOT}/${page}`).split(/^## /m).find((text) =>
    text.startsWith(heading)
  );
  return [...section.matchAll(/^```\w.*\n([^]*?)^```$/gm)].map((block) => block[1]);
}

/** The text without what differs between runs: ids, commits, times and the padding around them. */
function masked(text) {
  return text
    .replace(/(?<=\bid )\w{5}\b|(?<= {2})\w{5}$/gm, "ID")
    .replace(/\b(?=[a-f]*\d)[\da-f]{4,}\b|\b[a-f]{4,}\b/g, "HEX")
    .replace(/\b\d+[smhd]\b/g, "TIME")
    .replace(/[ \t]+/g, " ");
}

/** Runs the `$` lines of a page in order. UPDATE_SNAPSHOTS=1 writes their output into the page. */
export class ConsoleExamples {
  #box;
  #path;
  #run;
  #done = 0;

  /** `run` resolves to all that a shell line prints. */
  constructor(box, page, run) {
    this.#box = box;
    this.#path = `${ROOT}/${page}`;
    this.#run = run;
  }

  #upcoming() {
    const text = Deno.readTextFileSync(this.#path);
    return [...text.matchAll(/^\$ (.*)\n((?:(?!\$ |```).*\n)*)/gm)][this.#done];
  }

  /** Runs the lines before the next one that begins so. */
  async runUpTo(start) {
    while (!this.#upcoming()[1].startsWith(start)) await this.#runOne();
  }

  async runRest() {
    while (this.#upcoming()) await this.#runOne();
  }

  async #runOne() {
    const { 0: example, 1: line, 2: shown, index, input } = this.#upcoming();
    const printed = (await this.#run(line)).replaceAll(this.#box.home, "~");
    if (Deno.env.get("UPDATE_SNAPSHOTS") && masked(printed) !== masked(shown)) {
      const rest = input.slice(index + example.length);
      Deno.writeTextFileSync(this.#path, `${input.slice(0, index)}$ ${line}\n${printed}${rest}`);
    } else equal(masked(printed), masked(shown), `${line} printed:\n${printed}`);
    this.#done++;
  }
}
