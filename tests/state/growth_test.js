// Records grow from release to release, so a writer must keep what it does not know.
import { countHops } from "../../lib/conversations/messages/hops.ts";
import { dump, load } from "js-yaml";
import { readLaunch } from "../../lib/conversations/launches/launch_record.ts";
import { writeRequest } from "../../lib/conversations/launches/window_request.ts";
import { STATE_FOLDERS } from "../../lib/gc/leftovers.ts";
import { listDir } from "../../lib/system/files.ts";
import { deepEqual, doesNotMatch, equal } from "../support/assert.js";
import { claudePayload, posixTest, test, until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { writeClaude } from "../support/transcripts.js";

const HERE = { CLAUDE_PID: `${Deno.pid}` };
const WHICH = ["--agent=claude", "--provider-session=s"];
const prompt = (id = "s") => ({ input: claudePayload("UserPromptSubmit", id), env: HERE });

function recordAt(box, pattern) {
  const [path, text] = Object.entries(box.stateFiles()).find(([path]) => pattern.test(path));
  return { path: `${box.state}/${path}`, value: load(text) };
}

function edit(box, pattern, change) {
  const { path, value } = recordAt(box, pattern);
  change(value);
  box.write(path, path.endsWith(".yaml") ? dump(value) : JSON.stringify(value));
}

test("every writer keeps the fields of a newer release, and no answer shows them", async (box) => {
  await box.initRepo();
  await box.ok(["once", "k", "--text", "T"], prompt());
  await box.claude("SubagentStart", "s", { agent_id: "a", cwd: "/elsewhere" });
  await box.ok(["name", "bind", "n", ...WHICH]);
  await box.ok(["workspace", "ensure", "w"]);
  const kinds = [
    /^activity/,
    /^sessions-open/,
    /^processes/,
    /^names/,
    /^name-index/,
    /^ledgers/,
    /^workspaces/,
  ];
  for (const kind of kinds) {
    edit(box, kind, (record) => {
      for (const each of [record, ...record.loaded ?? record.names ?? record.subagents ?? []]) {
        each.later = "NEW";
      }
    });
  }

  await box.claude("PostToolUse", "s", { agent_id: "a", cwd: "/elsewhere" });
  await box.ok(["once", "k", "--text", "changed"], prompt());
  await box.ok(["ledger", "claim", "k", ...WHICH]);
  await box.ok(["name", "bind", "n", ...WHICH]);
  await box.ok(["workspace", "ensure", "w"]);
  const { subagents } = recordAt(box, /^activity/).value;
  const nested = [
    subagents,
    recordAt(box, /^ledgers/).value.loaded,
    recordAt(box, /^name-index/).value.names,
  ];
  deepEqual(
    [...kinds.map((kind) => recordAt(box, kind).value), ...nested.flat()].map(({ later }) => later),
    Array(10).fill("NEW"),
  );
  for (
    const line of [
      "ls --json",
      "show n",
      "name get n",
      "name get n --json",
      `ledger show ${WHICH.join(" ")} --json`,
    ]
  ) {
    doesNotMatch(await box.ok(line.split(" ")), /NEW/);
  }

  await box.ok(["episode", "relink", "n", "--provider-session=t"]);
  const moved = [/^sessions-open/, /^ledgers/].map((kind) => recordAt(box, kind).value);
  await box.claude("SessionEnd", "t");
  await box.claude("SessionStart", "u", {}, HERE);
  const rest = [/^sessions\//, /^processes/].map((kind) => recordAt(box, kind).value);
  deepEqual([...moved, ...rest].map(({ later }) => later), Array(4).fill("NEW"));
  equal(box.log, "");
});

posixTest("a hook keeps a newer launcher's fields in the launch record", async (box) => {
  fakeAgent(box);
  const SCRIPT = `t=$(ls "$CLEAT_STATE_DIR"/tickets/*.json)
    until grep -q '"childPid":[0-9]' "$t"; do sleep 0.01; done
    sed 's/^{/{"later":"NEW",/' "$t" >ticket; cp ticket "$t"; talk s; cp "$t" ticket`;
  await box.ok(["open", "n", "--agent=claude"], { env: { SCRIPT } });
  const { later, redeemedBy } = readLaunch(`${box.project}/ticket`);
  deepEqual([later, redeemedBy], ["NEW", "s"]);
});

test("a record that lacks a field gets its default, and a word from a newer release is kept", async (box) => {
  await box.ok(["once", "k", "--text", "T"], prompt());
  await box.ok(["name", "bind", "n", ...WHICH]);
  edit(box, /^activity/, (record) => {
    for (const field of ["title", "subagents", "prompted", "pid", "waitingIn"]) {
      delete record[field];
    }
    record.state = "paused";
  });
  edit(box, /^names/, (record) => delete record.args);
  edit(box, /^ledgers/, (record) => record.loaded[0].source = "rule");
  deepEqual((await box.json(["ls"])).map((e) => [e.name, e.title, e.state]), [[
    "n",
    null,
    "paused",
  ]]);
  equal(await box.ok(["once", "k", "--text", "T"], prompt()), "");
  await box.ok(["once", "other", "--text", "T"], prompt());
  deepEqual([recordAt(box, /^ledgers/).value.loaded[0].source, box.log], ["rule", ""]);
});

posixTest("whatever is written to the state dir lies in a declared folder", async (box) => {
  fakeAgent(box);
  fakeAgent(box, "codex");
  await box.initRepo();
  box.write(".cursor/rules/a.mdc", "---\nglobs: *.ts\n---\nText");
  await box.ok(["open", "n", "--agent=claude", "--workspace"], { env: { SCRIPT: "talk s" } });
  writeClaude(box, "s", ["task"]);
  await box.ok(["open", "n", "--agent=codex", "--hand-over"]);
  for (const verb of ["ensure", "remove"]) await box.ok(["workspace", verb, "gone"]);
  await box.ok(["once", "k", "--text", "x".repeat(20_000)], prompt());
  for (const providerSession of ["a", "b"]) {
    const input = { event: "tool", providerSession, edited: `${box.project}/a.txt` };
    await box.ok(["hook", "builder", "--collisions"], { input });
  }
  await box.ok(["show", "a"]);
  await until("a rule old enough to be remembered", async () => {
    await box.ok(["hook", "builder", "--rules"], {
      input: {
        event: "tool",
        providerSession: "a",
        cwd: box.project,
        file: `${box.project}/a.txt`,
      },
    });
    return listDir(box.state).includes("rule-headers");
  });
  await box.claude("SessionEnd", "s", { reason: "other" }, { CLAUDE_CODE_SESSION_ATTENDED: "1" });
  writeRequest(box.state, "id", null);
  await box.claude("UserPromptSubmit", "dead", {}, { CLAUDE_PID: "4000000" });
  await box.ok(["ls"]);
  const mail = (event, more) =>
    box.ok(["hook", "builder", "--messages"], { input: { event, providerSession: "m", ...more } });
  await mail("prompt");
  await mail("mail", { received: "[cleat message 0123456789ab]" });
  await box.ok(["tell", "m", "Hello"]);
  await countHops(box.state, "m", { turnAt: null }, 1);
  deepEqual(
    listDir(box.state).sort(),
    [...STATE_FOLDERS.map(({ name }) => name), "cleat.log", "last-gc", "locks"].sort(),
  );
});
