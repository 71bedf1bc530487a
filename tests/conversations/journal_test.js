import { listDir } from "../../lib/system/files.ts";
import { JournalReader } from "../../lib/conversations/episodes/journal.ts";
import { EpisodeStore, ProviderSessionId } from "../../mod.ts";
import { deepEqual, doesNotMatch, match, ok } from "../support/assert.js";
import { test } from "../support/box.js";

const changes = async (box) =>
  (await new JournalReader(box.state, true).next()).map((e) =>
    `${e.providerSession} ${e.from}>${e.to}`
  );

test("hooks, the library, relink and gc all journal their changes, and nothing else", async (box) => {
  const dead = { CLAUDE_PID: "4000000" };
  for (
    const name of [
      "SessionStart",
      "UserPromptSubmit",
      "PostToolUse",
      "PermissionRequest",
      "Stop",
      "Stop",
    ]
  ) {
    await box.claude(name, "a", {
      prompt: "SECRET",
      tool_name: "Bash",
      tool_input: { command: "SECRET" },
    }, dead);
  }
  await box.ok(["episode", "relink", (await box.json(["ls"]))[0].id, "--provider-session=b"]);
  await box.claude("UserPromptSubmit", "b", {}, { CLAUDE_PID: "4000001" });
  await box.claude("SessionStart", "b", { source: "resume" }, dead);
  const [store, id, now] = [EpisodeStore.open(box.state), new ProviderSessionId("c"), Date.now];
  try {
    Date.now = () => now() - 8 * 86_400_000;
    await store.start("builder", id);
  } finally {
    Date.now = now;
  }
  await box.ok(["gc"]);
  await store.start("builder", id);
  await store.end("builder", id);
  deepEqual(await changes(box), [
    "a null>idle",
    "a idle>working",
    "a working>waiting",
    "a waiting>idle",
    "b idle>idle",
    "b idle>working",
    "b working>closed",
    "b null>idle",
    "c null>idle",
    "c idle>closed",
    "c null>idle",
    "c idle>closed",
  ]);
  doesNotMatch(box.stateFiles()["journal/current.jsonl"], /SECRET/);
});

test("a close that was killed is journalled by the writer that finishes it", async (box) => {
  await box.claude("SessionStart", "s");
  const open = box.stateFiles();
  await box.claude("SessionEnd", "s");
  for (const [path, text] of Object.entries(open)) box.write(`${box.state}/${path}`, text);
  await box.claude("PostToolUse", "s");
  deepEqual(await changes(box), ["s null>idle", "s idle>closed"]);
});

test("the journal is bounded, and keeps its latest changes in order [long]", async (box) => {
  const [store, id] = [
    EpisodeStore.open(box.state),
    (i) => new ProviderSessionId(`${i}`.padEnd(4000)),
  ];
  for (let i = 0; i < 300; i++) await store.start("a", id(i));
  const folder = `${box.state}/journal`;
  const sizes = listDir(folder).map((name) => Deno.statSync(`${folder}/${name}`).size);
  ok(sizes.length === 2 && sizes.every((size) => size < 520 * 1024), sizes.join());
  const kept = (await new JournalReader(box.state, true).next()).map(({ providerSession }) =>
    Number(providerSession)
  );
  ok(kept.length > 120 && kept.length < 300);
  deepEqual(kept, kept.map((_, i) => 300 - kept.length + i));
});

test("a line that was cut short costs no other, and a broken journal costs no episode", async (box) => {
  box.write(`${box.state}/journal/current.jsonl`, '{"format":1,"at":"20');
  await box.claude("SessionStart", "s");
  deepEqual(await changes(box), ["s null>idle"]);
  box.remove(`${box.state}/journal`);
  box.write(`${box.state}/journal`, "");
  await box.claude("SessionEnd", "s");
  match(box.log, /journal/);
  deepEqual([listDir(`${box.state}/sessions-open`), (await box.json(["log"])).length], [[], 1]);
});
