import { lockOfLedger } from "../../lib/ledger/file.ts";
import { tryLock } from "../../lib/system/lock.ts";
import { deliverNow, textChannel } from "../../lib/hook/deliver.ts";
import { recommender } from "../../lib/hook/wrapped.ts";
import { offer } from "../../lib/hook/offer.ts";
import { say } from "../../lib/hook/once.ts";
import { buildReply, readAndRecord } from "../../lib/hook/pipeline.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, posixTest, recording, test } from "../support/box.js";
import { callPlugin } from "../support/replay.js";

const once = (key, text = key, per) => say({ key, text, per });

const plain = (text) => say({ text });
const read = (box, name = "UserPromptSubmit") =>
  readAndRecord({ stateDir: box.state, payload: claudePayload(name, "s") });

async function ask(box, sources, name) {
  const line = await buildReply(await read(box, name), sources);
  return line && JSON.parse(line).hookSpecificOutput.additionalContext;
}

test("several sources give one reply, and one that fails costs the others nothing", async (box) => {
  const broken = () => Promise.reject(new Error("broken source"));
  const skill = offer([{ id: "c", confidence: 1, text: "c" }]);
  const sources = [once("a"), broken, once("b"), skill];
  deepEqual([await ask(box, sources), await ask(box, sources)], ["a\n\nb\n\nc", null]);
  match(box.log, /broken source/);
});

test("a text that finds no room, or no way to the model, waits for the next event", async (box) => {
  const [a, b] = ["a".repeat(6000), "b".repeat(6000)];
  const sources = [once("a", a), once("b", b), once("c")];
  equal(await ask(box, sources, "Stop"), null);
  deepEqual([await ask(box, sources), await ask(box, sources)], [`${a}\n\nc`, b]);
});

test("a plain text that finds no room is held for the next event", async (box) => {
  const [a, b] = ["a".repeat(6000), "b".repeat(6000)];
  equal(await ask(box, [plain(a), plain(b)]), a);
  deepEqual([await ask(box, []), await ask(box, [])], [b, null]);
});

test("of two hooks that saw a held text, one sends it", async (box) => {
  await ask(box, [plain("a".repeat(6000)), plain("b".repeat(6000))]);
  const [first, second] = [await read(box), await read(box)];
  match(await buildReply(first, []), /bbb/);
  equal(await buildReply(second, []), null);
});

test("a key that another hook spends after the source has looked is not sent", async (box) => {
  const otherHook = async () => {
    equal(await ask(box, [once("a")]), "a");
    return [];
  };
  equal(await ask(box, [once("a"), once("b"), otherHook]), "b");
});

test("one reply marks the window's ledger and the conversation's", async (box) => {
  const sources = [once("a"), once("b", "b", "conversation")];
  deepEqual([await ask(box, sources), await ask(box, sources)], ["a\n\nb", null]);
  await box.claude("SessionStart", "s", { source: "compact" });
  equal(await ask(box, sources), "a");
});

test("a hook with nothing to mark waits for no lock", async (box) => {
  await ask(box, [once("a")]);
  const lock = tryLock(lockOfLedger((await read(box)).window.path));
  try {
    deepEqual([await ask(box, [once("a"), plain("b")]), box.log], ["b", ""]);
  } finally {
    lock.close();
  }
});

test("a ledger that cannot be changed costs only the texts that it tracks", async (box) => {
  const context = await read(box);
  const damage = () => {
    box.write(context.window.path, '{"format":99}');
    return [];
  };
  const line = await buildReply(context, [once("a"), plain("b"), damage]);
  equal(JSON.parse(line).hookSpecificOutput.additionalContext, "b");
  match(box.log, /newer_format/);
});

test("a key that 0.1.0 stored does not silence a skill of its name", async (box) => {
  const entry = { id: "pdf", source: "hook", confidence: 1, digest: "1-1" };
  box.write((await read(box)).window.path, JSON.stringify({ format: 1, loaded: [entry] }));
  const sources = [offer([{ id: "pdf", confidence: 1, text: "skill" }]), once("pdf", () => "key")];
  equal(await ask(box, sources), "skill");
});

posixTest("the opencode plugin hands the model what cleat hook replies", async (box) => {
  await box.ok(["install", "opencode", "--no-collisions"]);
  const plugin = `${box.home}/.config/opencode/plugins/cleat.js`;
  // Unlike a plain hook, this one has something to say.
  box.write(
    plugin,
    Deno.readTextFileSync(plugin).replace('"hook","opencode"', '"once","k","--text","OWN"'),
  );
  box.write(
    `${box.home}/.config/opencode/cleat-hooks.json`,
    '{"prompt": ["cleat once u --text USERS"]}',
  );
  const [created, prompt] = recording("opencode/interactive-compact-new");
  const { sessionID } = prompt.input;
  const bus = (type) => ({ hook: "event", input: { event: { type, properties: { sessionID } } } });
  const tool = (output) => ({
    hook: "tool.execute.after",
    input: { sessionID, tool: "read" },
    output,
  });
  const outputs = await callPlugin(box, [
    created,
    prompt,
    bus("session.compacted"),
    // These two have no place for text, so they must spend nothing.
    bus("permission.replied"),
    tool({}),
    tool({ output: "result" }),
  ], false);
  deepEqual([outputs[1].parts.at(-1).text, outputs.at(-1).output], [
    "OWN\n\nUSERS",
    "result\n\nOWN",
  ]);
});

test("--file starts from the calling agent's project, not from one that it inherited", async (box) => {
  box.write("STYLE.md", "here");
  box.write(`${box.root}/other/STYLE.md`, "there");
  const once = async (input) => {
    const options = { input, env: { CLAUDE_PROJECT_DIR: `${box.root}/other` } };
    return JSON.parse(await box.ok(["once", "k", "--file", "STYLE.md"], options)).hookSpecificOutput
      .additionalContext;
  };
  equal(await once(recording("codex/headless-basic")[1]), "here");
  equal(await once(claudePayload("UserPromptSubmit", "s")), "there");
});

test("a held text that is dropped or cut is named in the log", async (box) => {
  const texts = Array.from({ length: 18 }, (_, i) => plain(`text ${i} ${"x".repeat(6000)}`));
  await ask(box, texts);
  match(box.log, /^\S+ too_large Dropped the text "text 1 x.*16 texts.*\n$/);
  await ask(box, [plain("y".repeat(100_001))]);
  const [, path] = box.log.match(/over 100000 characters.* pointer to (.*)/);
  equal(Deno.readTextFileSync(path).length, 100_001);
});

test("a text that has no room, and no ledger to wait in, is named in the log", async (box) => {
  const context = await read(box);
  const lock = tryLock(lockOfLedger(context.window.path));
  try {
    const messages = ["a", "b"].map((name) => ({ name, text: name.repeat(6000) }));
    match(deliverNow(context, textChannel(context.event), messages), /aaa/);
  } finally {
    lock.close();
  }
  match(box.log, /Dropped the text "bbb/);
});

test("a recommender's bad lines past the first five are counted in the log", async (box) => {
  const words = [Deno.execPath(), "eval", 'console.log("bad\\n".repeat(8))'];
  await ask(box, [recommender({ words, timeoutMs: 120_000 })], "PostToolUse");
  match(box.log, /Skipped 3 more lines/);
});
