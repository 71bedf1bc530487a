import { toEvent } from "../../lib/agents/read_event.ts";
import { readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { contextOf, recording, test } from "../support/box.js";

const RUN = recording("qwen/headless-basic");
const first = (name) => RUN.find((payload) => payload.hook_event_name === name);
const eventOf = (payload, variables, options) =>
  toEvent(payload, { env: (name) => variables[name], ...options });

Deno.test("qwen: inherited variables make no client pass for another", () => {
  const inherited = {
    QWEN_CODE_SESSION_ID: "outer",
    QWEN_PROJECT_DIR: "/outer",
    CLAUDE_PROJECT_DIR: "/outer",
    GEMINI_PROJECT_DIR: "/outer",
    CLAUDE_PID: "77",
  };
  for (const agent of ["claude", "codex", "gemini", "qwen"]) {
    for (const payload of recording(`${agent}/headless-basic`)) {
      equal(eventOf(payload, inherited).agent, agent);
    }
  }
  equal(eventOf(first("SessionStart"), inherited).pid, undefined);
});

Deno.test("qwen: a turn's end closes the episode only if nothing shows an interface", () => {
  const kind = (variables) => eventOf(first("Stop"), variables, { pid: 7 }).kind;
  const inbox = (pid) => ({ CLEAT_LISTED: "1", QWEN_CODE_MESSAGING_SOCKET: `/s/${pid}.sock` });
  deepEqual(
    [{}, { CLEAT_LISTED: "0" }, inbox(7), inbox(77), { CLEAT_LISTED: "1" }].map(kind),
    ["stop", "stop", "stop", "end", "end"],
  );
});

test("qwen: the prompt hook that follows a tool spends no text", async (box) => {
  const once = (input) => box.ok(["once", "k", "--text", "T"], { input });
  equal(await once(RUN.find(({ prompt }) => prompt === "")), "");
  equal(contextOf(await once(first("UserPromptSubmit")), "qwen"), "T");
});

test("qwen: the hook of a failed turn names no pid, since a helper runs it", async (box) => {
  const [{ path }] = await box.json(["install", "qwen"]);
  const withoutPid = Object.entries(JSON.parse(readText(path)).hooks)
    .filter(([, [{ hooks }]]) => !hooks[0].command.includes("--pid"));
  deepEqual(withoutPid.map(([event]) => event), ["StopFailure"]);
}, { ignore: Deno.build.os === "windows" });

test("qwen: doctor sees that all hooks are turned off", async (box) => {
  box.write(`${box.home}/.qwen/settings.json`, '{"disableAllHooks": true}');
  await box.run(["install", "qwen"]);
  match((await box.run(["doctor"])).stdout, /disableAllHooks/);
});

test("qwen: a transcript has no expansion, no rewound turn and no task's report", async (box) => {
  const user = (text, more) => ({ type: "user", message: { parts: [{ text }] }, ...more });
  const command = { phase: "invocation", rawCommand: "/review a.ts", sentToModel: true };
  const lines = [
    { type: "system", subtype: "slash_command", systemPayload: command },
    user("expanded"),
    user("undone"),
    { type: "system", subtype: "rewind", parentUuid: "u1" },
    user("reported", { subtype: "notification", provenance: "system" }),
    user("a whole paste", { systemPayload: { displayText: "[Pasted Content]" } }),
  ].map((record, i) => JSON.stringify({ uuid: `u${i}`, parentUuid: null, cwd: "/", ...record }));
  box.write(`${box.home}/.qwen/projects/p/chats/session.jsonl`, `${lines.join("\n")}\n`);
  const { turns } = await box.json(["show", "session", "--transcript"]);
  deepEqual(turns.map(({ text }) => text), ["/review a.ts", "a whole paste"]);
});
