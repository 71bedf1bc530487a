import type { Sandbox } from "../lib/sandbox.ts";
import { cleat } from "./hooks.ts";
import { type Case, interleave, report } from "./measure.ts";

const FILES = 20_000;

/** Removes one workspace again and again. `fileAt` names each of its ignored files. */
async function removalOf(
  box: Sandbox,
  job: string,
  name: string,
  fileAt?: (i: number) => string,
): Promise<Case> {
  const path = await box.ok(["workspace", "ensure", job]);
  for (let i = 0; fileAt && i < FILES; i++) box.write(`${path}/${fileAt(i)}`, `${i}\n`);
  return {
    name,
    async next() {
      await box.ok(["workspace", "ensure", job, "--restore"]);
      return cleat(box, ["workspace", "remove", job]);
    },
  };
}

export async function removal(box: Sandbox, rounds: number): Promise<void> {
  await box.initRepo({ "a.txt": "a\n", ".gitignore": "data/\n*.o\n" });
  const cases = [
    await removalOf(box, "empty", "workspace remove, empty"),
    await removalOf(
      box,
      "folder",
      "20,000 files in an ignored folder",
      (i) => `data/${i % 100}/${i}`,
    ),
    await removalOf(box, "loose", "20,000 loose ignored files", (i) => `src/${i % 100}/${i}.o`),
  ];
  report(await interleave(cases, Math.ceil(rounds / 5)));
}
