// The list reads the two ends of a transcript, and `show --transcript` the whole. They must agree.
import { requireAdapter } from "../../lib/agents/all.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { lastReply } from "../../lib/conversations/list.ts";
import { storedBy } from "../../lib/conversations/transcripts.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { test } from "../support/box.js";
import { installSample, READERS } from "../support/transcripts.js";

const fail = (problem) => {
  throw problem;
};
const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** What the list and `show --transcript` each say of a conversation that the hooks have recorded. */
async function bothViews(box, event) {
  await applyToEpisode(box.state, { ...event, kind: "prompt" });
  const id = event.providerSession;
  const row = (await box.json(["ls"])).find(({ providerSession }) => providerSession === id);
  const { turns } = await box.json(["show", id, "--transcript"]);
  const title = (await box.ok(["show", id, "--transcript"])).match(/^# (.*)/)[1];
  const texts = (role) => turns.filter((turn) => turn.role === role).map(({ text }) => text);
  return {
    listed: { summary: row.summary, reply: lastReply(row) },
    shown: {
      summary: title === "Conversation" ? texts("user")[0] : title,
      reply: texts("assistant").at(-1),
    },
  };
}

for (const agent of READERS) {
  for (const set of ["headless", "lifecycle"]) {
    test(`${agent}: the list and the transcript agree on the ${set} recording`, async (box) => {
      const expected = installSample(box, set, agent);
      const stored = await storedBy(requireAdapter(agent), fail, (name) => box.env[name]);
      ok(expected.length);
      for (const { id, title } of expected) {
        const { path } = stored.find(({ transcript }) => transcript.id === id).transcript;
        const event = { agent, providerSession: id, transcript: path };
        if (agent === "opencode") {
          // Its plugin reports the title, and the list does not open its database.
          const { listed, shown } = await bothViews(box, { ...event, title });
          deepEqual(listed, { summary: shown.summary, reply: undefined });
        } else {
          const { listed, shown } = await bothViews(box, event);
          deepEqual(listed, shown);
        }
      }
    });
  }
}

const claude = (type, content, more) => ({ type, sessionId: "s", message: { content }, ...more });
const codex = (payload) => ({ type: "event_msg", payload });
const copilot = (type, data, more) => ({ type, data, ...more });

/** For each client, a prompt and a reply between records that only look like one. */
const LOOKALIKES = {
  claude: [".claude/projects/p/s.jsonl", [
    claude("user", "<command-name>/clear</command-name>", { cwd: "/" }),
    claude("user", [
      { type: "text", text: "<ide_opened_file>a.txt</ide_opened_file>" },
      { type: "text", text: 'Fix <pasted_content id="d4">the login</pasted_content>' },
    ]),
    claude("assistant", "Fixed"),
    claude("assistant", "From a subagent", { isSidechain: true }),
    claude("assistant", "You've hit your limit", { isApiErrorMessage: true }),
  ]],
  codex: [".codex/sessions/rollout-2026-01-01T00-00-00-s.jsonl", [
    { type: "session_meta", payload: { id: "s" } },
    { type: "response_item", payload: { type: "user_message", message: "For the model" } },
    codex({ type: "user_message", message: "Fix the login" }),
    codex({ type: "agent_message", message: "Fixed" }),
  ]],
  gemini: [".gemini/tmp/p/chats/session-s.jsonl", [
    { sessionId: "s" },
    { id: "1", type: "user", content: [{ text: "I ran the following shell command: ls" }] },
    { id: "2", type: "user", content: [{ text: "A whole file" }], displayContent: "Fix the login" },
    { id: "3", type: "gemini", content: [{ text: "Hm", thought: true }, { text: "Fixed" }] },
  ]],
  copilot: [".copilot/session-state/s/events.jsonl", [
    copilot("user.message", { content: "A skill's text", source: "skill" }),
    copilot("user.message", { content: "Fix the login" }),
    copilot("assistant.message", { content: "Fixed" }),
    copilot("assistant.message", { content: "From a subagent" }, { agentId: "a" }),
  ]],
};

function writeLookalikes(box, agent, more = []) {
  const [path, records] = LOOKALIKES[agent];
  const transcript = box.write(`${box.home}/${path}`, jsonLines([...records, ...more]));
  return { agent, providerSession: "s", transcript };
}

for (const agent of Object.keys(LOOKALIKES)) {
  test(`${agent}: neither the list nor the transcript takes the client's text for a turn`, async (box) => {
    const wanted = { summary: "Fix the login", reply: "Fixed" };
    deepEqual(await bothViews(box, writeLookalikes(box, agent)), { listed: wanted, shown: wanted });
  });
}

test("claude: the user's last title goes before a later one of the model's", async (box) => {
  const event = writeLookalikes(box, "claude", [
    { type: "custom-title", customTitle: "Old" },
    { type: "custom-title", customTitle: "Mine" },
    { type: "ai-title", aiTitle: "The model's" },
  ]);
  const { listed, shown } = await bothViews(box, event);
  deepEqual([listed.summary, shown.summary], ["Mine", "Mine"]);
});

test("copilot: a damaged workspace.yaml is named, and costs only the title", async (box) => {
  const event = writeLookalikes(box, "copilot");
  box.write(`${box.home}/.copilot/session-state/s/workspace.yaml`, "name: [");
  await applyToEpisode(box.state, { ...event, kind: "prompt" });
  equal((await box.json(["ls"]))[0].summary, "Fix the login");
  const { stdout, stderr } = await box.run(["show", "s", "--transcript"]);
  match(stdout, /Fix the login/);
  match(stderr, /Cannot read .*workspace\.yaml/);
});
