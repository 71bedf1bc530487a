import { pathToFileURL } from "node:url";
import { withCommand } from "../../lib/agents/common/plugin_file.ts";
import { deepEqual } from "../support/assert.js";
import { test } from "../support/box.js";

test("pi: a note precedes each message that the user has not typed as it is", async (box) => {
  const [{ path }] = await box.json(["install", "pi"]);
  const [handlers, notes] = [{}, []];
  (await import(pathToFileURL(path))).default({
    on: (name, handler) => handlers[name] = handler,
    appendEntry: (_type, { typed }) => notes.push(typed),
  });
  const during = { streamingBehavior: "steer" };
  for (
    const [input, stored = input.text] of [
      [{ text: "plain", source: "interactive" }],
      [{ text: "/review a.ts", source: "interactive", ...during }, "expanded"],
      [{ text: "from a command", source: "extension" }],
      [{ text: "injected", source: "extension", ...during }],
    ]
  ) {
    handlers.input(input);
    handlers.message_start({ message: { role: "user", content: [{ text: stored }] } });
  }
  deepEqual(notes, ["/review a.ts", undefined]);
});

test("pi: a transcript follows the last branch, without a skill's or a file's text", async (box) => {
  const user = (id, parentId, content) =>
    JSON.stringify({ type: "message", id, parentId, message: { role: "user", content } });
  const lines = [
    '{"type":"session","id":"session","cwd":"/"}',
    user("a", null, "first root"),
    user("b", null, '<skill name="pdf" location="/s">\nbody\n</skill>\n\nread it'),
    user("c", "b", '<file name="/a">\nbody\n</file>\nleft, and taken up again'),
    user("d", "b", "abandoned"),
    user("e", "c", "last"),
    '{"type":"message","id":"f","parentId":null,"message":{"role":"user","content":"half',
  ];
  box.write(`${box.home}/.pi/agent/sessions/--p--/2026_session.jsonl`, lines.join("\n"));
  const { turns } = await box.json(["show", "session", "--transcript"]);
  deepEqual(turns.map(({ text }) => text), [
    "/skill:pdf read it",
    "left, and taken up again",
    "last",
  ]);
});

test("pi: a prompt that an extension sends is not reported as the user's", async (box) => {
  const { path } = (await box.json(["install", "pi"]))[0];
  // It stands in for cleat, whose state dir this process does not share with the sandbox.
  const record =
    `Deno.writeTextFileSync(Deno.args[0], await new Response(Deno.stdin.readable).text())`;
  const command = [Deno.execPath(), "eval", record, `${box.root}/event.json`];
  box.write(path, withCommand(Deno.readTextFileSync(path), command));
  const handlers = {};
  (await import(pathToFileURL(path))).default({ on: (name, handler) => handlers[name] = handler });
  const sessionManager = { getSessionId: () => "s", getSessionFile() {}, getSessionName() {} };
  const prompts = [];
  for (const source of ["interactive", "extension"]) {
    handlers.input({ text: "go on", source });
    await handlers.before_agent_start({}, { sessionManager, cwd: box.root });
    prompts.push(JSON.parse(Deno.readTextFileSync(command.at(-1))).prompt);
  }
  deepEqual(prompts, ["go on", undefined]);
});
