import { listDir, readText } from "../../lib/system/files.ts";
import { checksumOf } from "../../lib/system/checksum.ts";
import { pooledLock } from "../../lib/system/lock.ts";
import { withCollisions } from "../../lib/watch/collisions.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { contextOf, test } from "../support/box.js";
import { overtake, raceTest } from "../support/race.js";
import { conversation } from "../support/rules.js";

const talk = (box, agent, more) => conversation(box, agent, { flags: ["--collisions"], ...more });

/** Makes every recorded edit older. */
function age(box, minutes) {
  const then = new Date(Date.now() - minutes * 60_000);
  for (const folder of ["edits", "contested"]) {
    for (const name of listDir(`${box.state}/${folder}`)) {
      const path = `${box.state}/${folder}/${name}`;
      box.write(path, readText(path).replace(/"at":"[^"]*"/g, `"at":"${then.toISOString()}"`));
      Deno.utimeSync(path, then, then);
    }
  }
}

test("an agent is told once who else has edited its file, and ls marks both rows", async (box) => {
  const [first, second, third] = ["claude", "codex", "gemini"].map((agent) => talk(box, agent));
  equal(await first.edit("src/a.ts"), "");
  await box.ok(["name", "bind", "fix-auth", "--agent", "claude", "--provider-session", first.id]);
  age(box, 12.5);
  equal(await third.read("src/a.ts") + await third.edit("src/b.ts"), "");
  equal(
    (await second.edit(["c.ts", "src/a.ts"])).split("\n")[0],
    `Another open conversation (claude, named "fix-auth") edited ${box.project}/src/a.ts 12 minutes ago.`,
  );
  equal(await second.edit("src/a.ts"), "");
  match(await first.edit("src/a.ts"), /\(codex, episode \w+\) edited .* less than a minute ago/);
  equal(await first.edit("src/a.ts") + await second.edit("src/a.ts"), "");

  const rows = Object.fromEntries((await box.json(["ls"])).map((row) => [row.agent, row]));
  const files = [`${box.project}/src/a.ts`];
  deepEqual([rows.claude, rows.codex, rows.gemini].map(({ collisions }) => collisions), [
    [{ episode: rows.codex.id, files }],
    [{ episode: rows.claude.id, files }],
    undefined,
  ]);
  equal((await box.ok(["ls"])).match(/\[collision: a\.ts\]/g).length, 2);
  await first.event("SessionEnd");
  doesNotMatch(await box.ok(["ls"]), /collision/);
  equal(box.log, "");
});

test("own subagents, closed conversations, failed edits and old edits do not count", async (box) => {
  const first = talk(box, "claude");
  await first.edit("a.ts");
  equal(await talk(box, "claude", { id: first.id, fields: { agent_id: "c" } }).edit("a.ts"), "");
  equal(await talk(box, "codex", { flags: [] }).edit("a.ts"), "");
  await first.event("SessionEnd");
  equal(await talk(box, "codex").edit("a.ts"), "");

  await talk(box, "gemini", { fields: { tool_response: { error: "No match" } } }).edit("b.ts");
  equal(await talk(box, "codex").edit("b.ts"), "");
  age(box, 31);
  equal(await talk(box, "copilot").edit("b.ts"), "");
});

test("gc drops the records of edits once they no longer count", async (box) => {
  for (const agent of ["claude", "codex"]) await talk(box, agent).edit("a.ts");
  const left = () => ["edits", "contested"].map((name) => listDir(`${box.state}/${name}`).length);
  await box.ok(["gc"]);
  deepEqual(left(), [1, 1]);
  age(box, 31);
  doesNotMatch(await box.ok(["ls"]), /collision/);
  await box.ok(["gc"]);
  deepEqual(left(), [0, 0]);
});

raceTest("of two edits at once, the later one is told of the other", async (box) => {
  const edited = `${box.project}/a.ts`;
  const input = { event: "tool", providerSession: "s", edited };
  const stdout = await overtake(
    box,
    pooledLock(`${box.state}/locks/edits`, checksumOf(edited)),
    { args: ["hook", "builder", "--collisions"], input },
    () => talk(box, "codex").edit("a.ts"),
  );
  match(contextOf(stdout, "builder"), /\(codex, /);
});

test("an agent that a reader has found gone is no collision, until its next event", async (box) => {
  const first = talk(box, "claude");
  await first.edit("a.ts");
  const [episode] = await box.json(["ls"]);
  withCollisions(box.state, [], [{ ...episode, state: "lost" }], () => {});
  equal(await talk(box, "codex").edit("a.ts"), "");
  await first.prompt();
  match(await talk(box, "gemini").edit("a.ts"), /\(claude, /);
});
