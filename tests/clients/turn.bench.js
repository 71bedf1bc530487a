// Run by `deno task bench turn`, which needs the rig of these tests.
import { interleave, report } from "../../scripts/bench/measure.ts";
import { readText } from "../../lib/system/files.ts";
import { equal } from "../support/assert.js";
import { BIN, clientTest } from "./rig.js";
import { CALLS } from "./tool_calls.js";

clientTest("claude", "a turn of 30 reads", async ({ box, model }) => {
  const path = `${box.home}/.claude/settings.json`;
  const wired = readText(path);
  await box.ok(["install", "claude", "--rules"]);
  const withRules = readText(path);
  const turn = (name, settings) => ({
    name,
    next() {
      equal(model.script.length, 0);
      box.write(path, settings);
      model.requests.length = 0;
      model.script = Array.from(
        { length: 30 },
        (_, n) => CALLS.claude.read(box.write(`file-${n}`, "text\n")),
      );
      return { command: [`${BIN}/claude`, "-p", "go"], options: box.options() };
    },
  });
  const unwired = JSON.stringify({ ...JSON.parse(wired), hooks: undefined });
  const cases = [
    turn("a Claude Code turn of 30 reads, unwired", unwired),
    turn("wired", wired),
    turn("wired with --rules", withRules),
  ];
  report(await interleave(cases, Number(Deno.env.get("CLEAT_BENCH_ROUNDS"))));
});
