import { exists, readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { ROOT } from "../lib/task.ts";
import { cleat } from "./hooks.ts";
import { type Case, execRun, interleave, report } from "./measure.ts";

const MB = 1e6;
const WORD = "xylophone";
const SAMPLE =
  "lifecycle/claude/.claude/projects/-home-user-project/1687ee12-1b2a-4337-adf3-0fd0c5a6caec.jsonl";

/** A recorded conversation again and again, under new ids. The word comes last, if at all. */
function writeConversation(box: Sandbox, id: string, bytes: number, hasWord: boolean): void {
  const sample = readText(`${ROOT}/tests/fixtures/transcripts/${SAMPLE}`)!;
  const path = box.write(`${box.home}/.claude/projects/p/${id}.jsonl`, "");
  const append = (text: string) => Deno.writeTextFileSync(path, text, { append: true });
  for (let n = 0; n * sample.length < bytes; n++) {
    append(sample.replace(/(?<=[uU]uid":")/g, `${n}`).replaceAll('Uuid":null', `Uuid":"${n}"`));
  }
  if (hasWord) append(`${JSON.stringify({ type: "user", message: { content: `a ${WORD}` } })}\n`);
}

export async function find(box: Sandbox, rounds: number): Promise<void> {
  const store = `${box.home}/.claude`;
  const peers = [["grep", "-rli"], ["rg", "-li"]].filter(([program]) => findProgram(program));
  for (const largest of [1, 700]) {
    box.remove(store);
    writeConversation(box, "wanted", largest * MB, true);
    for (let n = largest; n < 1000; n++) writeConversation(box, `other-${n}`, MB, false);
    if (JSON.parse(await box.ok(["find", WORD, "--json"])).length !== 1) {
      throw new Error("find missed");
    }
    const cases: Case[] = [
      ...peers.map((words) => ({
        name: `${words.join(" ")}, 1 GB, the largest file ${largest} MB`,
        next: () => ({ command: [...words, WORD, store], options: box.options() ?? {} }),
      })),
      { name: "find", next: () => cleat(box, ["find", WORD]) },
    ];
    report(await interleave(cases, Math.ceil(rounds / 20)));
    if (Deno.build.os !== "linux" || !exists("/usr/bin/time")) continue;
    const output = await execRun(await cases.at(-1)!.next(0), ["/usr/bin/time", "-f", "%M"]);
    console.log(`find peaks at ${(Number(output.match(/\d+\s*$/)) * 1024 / MB).toFixed(0)} MB\n`);
  }
}
