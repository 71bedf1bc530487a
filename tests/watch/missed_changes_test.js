import { exists } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { appendChanges, JournalReader } from "../../lib/conversations/episodes/journal.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, equal, match, rejects } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { startWatch } from "../support/watching.js";

/** Fills the journal's current file `times` times. Each time the next entry begins a new one. */
async function fill(box, times) {
  const episode = {
    id: "0k4ujaio00000000",
    agent: "a",
    providerSession: "x".repeat(4000),
    state: "closed",
  };
  for (let i = 0; i < times; i++) {
    await appendChanges(
      box.state,
      Array.from({ length: 140 }, () => ["idle", { ...episode, agent: `a${i}` }]),
    );
  }
}

const begin = (box, id) => EpisodeStore.open(box.state).start("a", new ProviderSessionId(id));

/** The problems of a library's watch that reads nothing until `meanwhile` has run. */
async function problemsAfter(box, meanwhile) {
  const codes = [];
  const changes = EpisodeStore.open(box.state).watch({ onProblem: ({ code }) => codes.push(code) });
  await meanwhile();
  await begin(box, "last");
  for await (const { episode } of changes) if (episode.providerSession === "last") break;
  return codes;
}

for (const hasEntry of [true, false]) {
  const start = hasEntry ? "an entry" : "an empty journal";
  test(`a watch from ${start} is silent while the journal holds all that it has not read`, async (box) => {
    if (hasEntry) await begin(box, "first");
    deepEqual(await problemsAfter(box, () => fill(box, 1)), []);
  });

  test(`a watch from ${start} reports the changes that the journal has dropped`, async (box) => {
    if (hasEntry) await begin(box, "first");
    deepEqual(await problemsAfter(box, () => fill(box, 2)), ["missed_changes"]);
  });
}

test("a watch reports a change whose line is damaged", async (box) => {
  const cutShort = () => box.write(`${box.state}/journal/current.jsonl`, '\n{"format":1,"at":"20');
  deepEqual(await problemsAfter(box, cutShort), ["missed_changes"]);
});

test("a journal that gc drops under a running reader is no gap", async (box) => {
  await begin(box, "first");
  const [reader, gaps] = [new JournalReader(box.state), []];
  const next = () => reader.next((since) => gaps.push(since));
  await next();
  box.remove(`${box.state}/journal`);
  await next();
  await begin(box, "last");
  deepEqual([(await next()).length, gaps], [1, []]);
});

test("without onProblem, missed changes end a watch with that error", async (box) => {
  const changes = EpisodeStore.open(box.state).watch({ signal: AbortSignal.timeout(10_000) });
  await fill(box, 3);
  await rejects(Array.fromAsync(changes), { code: "missed_changes" });
});

posixTest("a suspended watch says that it has missed changes, and goes on", async (box) => {
  const command = ["--", "sh", "-c", "if grep -q missed; then touch told; fi"];
  const watches = [await startWatch(box, []), await startWatch(box, ["--json", ...command])];
  for (const { child } of watches) child.kill("SIGSTOP");
  await fill(box, 2);
  await begin(box, "last");
  for (const { child } of watches) child.kill("SIGCONT");
  const [text, json] = watches;
  await until("the next change", () => text.lines.length && json.lines.length === 2);
  await until(
    "the notes",
    () => watches.every(({ errors }) => /Missed changes after/.test(errors)),
  );
  await until("the command", () => exists(`${box.project}/told`));
  const [gap, change] = json.lines.map((line) => JSON.parse(line));
  deepEqual([Object.keys(gap), gap.missed], [["at", "missed"], true]);
  equal(change.episode.providerSession, "last");
  match(text.lines[0], /idle/);
});

posixTest("a turn that begins while a watcher starts is told, and so is its end", async (box) => {
  const event = (kind) =>
    JSON.stringify({ event: kind, providerSession: "s", pid: Deno.pid, cwd: box.project });
  box.useProcesses();
  await box.hook("bot", event("start"));
  // The first look runs `ps` when it has read the records.
  const turn = `printf '%s' '${event("prompt")}' | cleat hook bot`;
  const script = `#!/bin/sh\nmkdir ~/once 2>/dev/null && ${turn}\nexec ${findProgram("ps")} "$@"\n`;
  box.write(`${box.root}/bin/ps`, script, 0o755);
  const seen = await startWatch(box, ["--json"]);
  await box.hook("bot", event("stop"));
  await until("both changes", () => seen.lines.length === 2);
  deepEqual(seen.lines.map((line) => JSON.parse(line).episode.state), ["working", "idle"]);
});
