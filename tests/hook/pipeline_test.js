import { offer } from "../../lib/hook/offer.ts";
import { say } from "../../lib/hook/once.ts";
import { buildReply, readAndRecord } from "../../lib/hook/pipeline.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, posixTest, recording, test } from "../support/box.js";
import { callPlugin } from "../support/replay.js";

const once = (key, text = key, per) => say({ key, text, per });

async function ask(box, sources, name = "UserPromptSubmit") {
  const line = await buildReply(
    await readAndRecord({ stateDir: box.state, payload: claudePayload(name, "s") }),
    sources,
  );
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

posixTest("the opencode plugin hands the model what cleat hook replies", async (box) => {
  await box.ok(["install", "opencode", "--no-collisions"]);
  const plugin = `${box.home}/.config/opencode/plugins/cleat.js`;
  // Unlike a plain hook, this one has something to say.
  box.write(
    plugin,
    Deno.readTextFileSync(plugin).replace('"hook","opencode"', '"once","k","--text","OWN"'),
  );
  box.write(".opencode/cleat-hooks.json", '{"prompt": ["cleat once u --text USERS"]}');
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
