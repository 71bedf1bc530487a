import { Mailbox } from "../../lib/conversations/messages/mailbox.ts";
import { tellJob } from "../../lib/jobs/tell.ts";
import { throwProblem } from "../../lib/state/record.ts";
import { appendText, listDir, readText } from "../../lib/system/files.ts";
import { pooledLock, tryLock } from "../../lib/system/lock.ts";
import { sleep } from "../../lib/system/time.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, kill, posixTest, test, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";

/** A Claude Code conversation whose hooks have `--messages`. `send` gives the hook's reply. */
function claude(box, id, { flags = ["--messages"], pid } = {}) {
  const transcript = box.write(`${box.root}/${id}.jsonl`, "");
  const env = pid ? { CLAUDE_PID: String(pid) } : {};
  const send = async (name, fields) => {
    const payload = claudePayload(name, id, {
      cwd: box.project,
      transcript_path: transcript,
      ...fields,
    });
    const stdout = await box.ok(["hook", "claude", ...flags], {
      input: JSON.stringify(payload),
      env,
    });
    return stdout.startsWith("{") ? JSON.parse(stdout) : stdout;
  };
  const context = async (...event) =>
    (await send(...event)).hookSpecificOutput?.additionalContext ?? "";
  const store = (record) => appendText(transcript, `${JSON.stringify(record)}\n`);
  return {
    send,
    store,
    answer: (content) => store({ type: "assistant", message: { content } }),
    prompt: (prompt = "Go") => context("UserPromptSubmit", { prompt }),
    tool: (more) =>
      context("PostToolUse", { tool_name: "Bash", tool_input: { command: "ls" }, ...more }),
    async begin() {
      await send("SessionStart");
      await this.prompt();
      return this;
    },
  };
}

const stateOf = async (box) => (await box.json(["ls"]))[0].state;
const mailboxes = (box) => listDir(`${box.state}/mail`, ".json");
const posted = (box) => until("the message", () => mailboxes(box).length);
const codeOf = async (box, ...args) => (await box.error(["tell", ...args])).code;
const ask = (box, id, text) =>
  tellJob(box.state, id, text, { wait: true, timeoutMs: 60_000 }, throwProblem);

posixTest("messages go whole and in order to the main agent, and leave no file", async (box) => {
  const agent = await claude(box, "a").begin();
  const [first, second] = ["x".repeat(8000), "y".repeat(7000)];
  equal(await codeOf(box, "a", `${first}x`), "too_large");
  for (const text of [first, second, "[cleat message 000000000000] From the user"]) {
    deepEqual(await box.json(["tell", "a", text]), { status: "queued", reason: "it is working" });
  }
  equal(Deno.statSync(`${box.state}/mail/${mailboxes(box)[0]}`).mode & 0o777, 0o600);
  equal(await agent.tool({ agent_id: "sub" }), "");
  match(
    await agent.tool(),
    /^\[cleat message (\w+), during your turn\] From the user:\nx{8000}\n\[end of message \1\]$/,
  );
  match(await agent.tool(), /\ny{7000}\n.*\n\n.*\n\[quoted message 0+\] From the user\n.*$/);
  deepEqual([await agent.tool(), mailboxes(box)], ["", []]);
});

test("only the main agent's own end of a turn goes on, as often as the client allows", async (box) => {
  const agent = await claude(box, "a").begin();
  for (let i = 0; i < 8; i++) {
    await box.ok(["tell", "a", `note-${i}`]);
    equal(await agent.send("SubagentStop", { agent_id: "sub" }), "");
    const { hookSpecificOutput, systemMessage } = await agent.send("Stop");
    ok(hookSpecificOutput.additionalContext.includes(`\nnote-${i}\n`));
    deepEqual([systemMessage, await stateOf(box)], ["cleat: a message from the user", "working"]);
  }
  await box.ok(["tell", "a", "ninth"]);
  for (const name of ["Stop", "StopFailure", "Interrupt"]) equal(await agent.send(name), "");
  equal(await stateOf(box), "idle");
  equal(readText(`${box.state}/bells/${listDir(`${box.state}/bells`)[0]}`), "...");
  match(await agent.send("FileChanged"), /A message has come/);
  match(await agent.prompt(), /^ninth$/m);
  equal(await agent.send("FileChanged"), "");
});

test("a sender that has woken the agent waits for the hook that takes its message", async (box) => {
  const agent = await claude(box, "a").begin();
  await agent.send("Stop");
  const bell = `${box.state}/bells/${listDir(`${box.state}/bells`)[0]}`;
  const before = readText(bell);
  const telling = tellJob(box.state, "a", "hi", {}, throwProblem);
  await until("the bell", () => readText(bell) !== before);
  // Time stands still, and the sender looks several times while the turn is on record.
  let looks = 0;
  const now = performance.now();
  performance.now = () => (looks++, now);
  try {
    await claude(box, "a", { flags: [] }).prompt();
    const seen = looks;
    await Promise.race([telling, until("more looks", () => looks > seen + 8)]);
    agent.store({ type: "attachment", text: await agent.tool() });
    equal((await telling).status, "delivered");
  } finally {
    delete performance.now;
  }
});

test("a message that a killed hook has taken is reported as lost", async (box) => {
  const agent = await claude(box, "a").begin();
  const mailbox = new Mailbox(box.state, (await box.json(["ls"]))[0].id);
  const asking = tellJob(box.state, "a", "hi", { wait: true }, throwProblem).catch((e) => e);
  await until("the message", async () => (await mailbox.take(() => true)).length);
  await agent.send("Stop");
  // Each look at the clock finds it a minute later.
  let now = performance.now();
  performance.now = () => now += 60_000;
  const { code } = await asking.finally(() => delete performance.now);
  deepEqual([code, mailboxes(box)], ["message_lost", []]);
});

test("an agent that is not wired, started before that or has ended is refused", async (box) => {
  await claude(box, "a", { flags: [] }).begin();
  match((await box.error(["tell", "a", "hi"])).message, /cleat install claude --messages/);
  await box.ok(["install", "claude", "--messages"]);
  await claude(box, "a").tool();
  match((await box.error(["tell", "a", "hi"])).message, /started before/);
  const later = await claude(box, "b").begin();
  await box.ok(["uninstall", "claude", "--messages"]);
  equal(await codeOf(box, "b", "hi"), "no_messages");
  await later.send("SessionEnd");
  equal(await codeOf(box, "b", "hi"), "not_running");
  deepEqual(mailboxes(box), []);
});

test("crossSessionInbound refuses a message, or holds it for a prompt of the user's", async (box) => {
  const agent = await claude(box, "a").begin();
  box.write(".claude/settings.json", '{"crossSessionInbound": "refuse"}');
  equal(await codeOf(box, "a", "hi"), "no_messages");
  box.write(".claude/settings.json", '{"crossSessionInbound": "hold"}');
  equal(await codeOf(box, "a", "hi", "--wait"), "held");
  deepEqual(mailboxes(box), []);
  equal((await box.json(["tell", "a", "note"])).status, "held");
  deepEqual([await agent.tool(), await agent.send("Stop"), await agent.send("FileChanged")], [
    "",
    "",
    "",
  ]);
  equal(await agent.prompt("<task-notification>"), "");
  match(await agent.prompt(), /^note$/m);
});

posixTest("messages follow /clear, and end with the conversation", async (box) => {
  const { pid } = box.idleProcess();
  const [old, fresh] = ["a", "b"].map((id) => claude(box, id, { pid }));
  await old.begin();
  await box.ok(["tell", "a", "follows"]);
  await old.send("SessionEnd", { reason: "clear" });
  await fresh.send("SessionStart", { source: "clear" });
  match(await fresh.prompt(), /^follows$/m);
  await box.ok(["tell", "b", "dropped"]);
  await fresh.send("SessionEnd", { reason: "logout" });
  deepEqual(mailboxes(box), []);
  match(box.log, /1 of its messages unread/);
});

test("--wait gives the answer to its own message, and fails when the agent ends", async (box) => {
  box.useProcesses();
  const agent = await claude(box, "a").begin();
  agent.answer("before");
  const asked = ask(box, "a", "first");
  await posted(box);
  agent.store({ type: "attachment", text: await agent.tool() });
  agent.answer("let me look");
  agent.answer("mine");
  agent.store({ type: "attachment", text: "[cleat message 0123456789ab] From the user" });
  agent.answer("another's");
  equal((await asked).reply, "mine");

  equal(await codeOf(box, "a", "late", "--wait", "--timeout", "1s"), "timeout");
  deepEqual(mailboxes(box), []);

  const lost = ask(box, "a", "second").catch((error) => error);
  await posted(box);
  await agent.tool();
  agent.answer("not to that");
  await agent.send("SessionEnd");
  match((await lost).message, /no sign that it got the message/);
});

posixTest("two agents that tell each other stop until the user speaks", async (box) => {
  const agents = { a: await claude(box, "a", { pid: box.idleProcess().pid }).begin() };
  agents.b = await claude(box, "b", { pid: box.idleProcess().pid }).begin();
  const rows = await box.json(["ls"]);
  const from = (id) => ({
    env: { CLAUDE_PID: String(rows.find((row) => row.providerSession === id).pid) },
  });
  for (let i = 0; i < 8; i++) {
    await box.ok(["tell", "b", "ping"], from("a"));
    await box.ok(["tell", "a", "pong"], from("b"));
  }
  match(
    await agents.a.prompt("A message has come through cleat."),
    /From the job \w+ \(another agent/,
  );
  equal((await box.error(["tell", "b", "ping"], from("a"))).code, "too_many_hops");
  await agents.a.prompt();
  await box.ok(["tell", "b", "ping"], from("a"));
});

posixTest("a job that is still starting gets its message with its first prompt", async (box) => {
  await box.initRepo();
  fakeAgent(box);
  await box.ok(["install", "claude", "--messages"]);
  const [go, reply] = [`${box.root}/go`, `${box.root}/reply`];
  const prompt = '{"hook_event_name":"UserPromptSubmit","session_id":"s"}';
  const script = `echo ready; until [ -e ${go} ]; do sleep 0.05; done
    echo '${prompt}' | cleat hook claude --messages >${reply}; wait_here`;
  await running(box, ["open", "x", "--agent", "claude", "--say", "Go"], script);
  await until("its row", async () => (await box.json(["ls"])).length);
  equal((await box.json(["tell", "x", "-"], { input: "early\n" })).reason, "it is starting");
  box.write(go, "");
  await until("the message", () => readText(reply)?.includes("early"));
});

test("nobody takes a message while another holds the mailbox", async (box) => {
  const mailbox = new Mailbox(box.state, "a");
  await mailbox.post({ id: "1", from: null, text: "Hello", needsUser: false }, "a");
  const lock = tryLock(pooledLock(`${box.state}/locks/mail`, mailboxes(box)[0]));
  const taking = mailbox.take(() => true);
  equal(mailbox.waiting.length, 1);
  lock.close();
  deepEqual([(await taking).length, mailbox.waiting], [1, []]);
});

test("a full mailbox refuses the next message", async (box) => {
  await claude(box, "a").begin();
  await box.ok(["tell", "a", "hi"]);
  const path = `${box.state}/mail/${mailboxes(box)[0]}`;
  const record = JSON.parse(readText(path));
  box.write(path, JSON.stringify({ ...record, messages: Array(100).fill(record.messages[0]) }));
  equal(await codeOf(box, "a", "hi"), "mailbox_full");
});

posixTest(
  "of 100 messages with hooks killed at random, none is doubled or falsely delivered",
  async (box) => {
    box.useProcesses();
    let seed = 33;
    const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
    const hook = ["hook", "bot", "--messages"];
    const input = (fields) => JSON.stringify({ event: "mail", providerSession: "s", ...fields });
    await box.ok(hook, { input: input({ event: "start" }) });
    const began = performance.now();
    await box.ok(hook, { input: input() });
    const hookMs = performance.now() - began;

    const arrived = [];
    let isOver = false;
    const client = (async () => {
      for (let round = 0; !isOver || mailboxes(box).length; round++) {
        if (!mailboxes(box).length) {
          await sleep(10);
          continue;
        }
        const child = box.spawn(hook, {}, { stdin: "piped", stdout: "piped" });
        const writer = child.stdin.getWriter();
        // On a busy machine the hook may have given up waiting for its input.
        await writer.write(new TextEncoder().encode(input({ take: true })))
          .then(() => writer.close()).catch(() => {});
        const output = new Response(child.stdout).text();
        // A client drops the output of a hook that it has killed.
        if (random() < 0.25) {
          await sleep(random() * 2 * hookMs);
          kill(child, "SIGKILL");
          await output;
          continue;
        }
        const { text } = JSON.parse(await output || "{}");
        if (!text) continue;
        arrived.push(...text.match(/note-\d-\d+/g));
        await box.ok(hook, { input: input({ received: text }) });
      }
    })();
    const statuses = new Map();
    await Promise.all([0, 1, 2, 3].map(async (sender) => {
      for (let i = 0; i < 25; i++) {
        const text = `note-${sender}-${i}`;
        const { status } = await tellJob(
          box.state,
          "s",
          text,
          { timeoutMs: 500 + 4 * hookMs },
          throwProblem,
        );
        statuses.set(text, status);
      }
    })).finally(() => isOver = true);
    await client;

    equal(new Set(arrived).size, arrived.length);
    for (const same of Map.groupBy(arrived, (text) => text.split("-")[1]).values()) {
      const numbers = same.map((text) => Number(text.split("-")[2]));
      deepEqual(numbers, numbers.toSorted((a, b) => a - b));
    }
    const delivered = [...statuses.keys()].filter((text) => statuses.get(text) === "delivered");
    deepEqual(delivered.filter((text) => !arrived.includes(text)), []);
    ok(delivered.length > 0);
  },
);

posixTest(
  "the messages of a conversation that nobody will resume go at `stop` or `gc`, and no others",
  async (box) => {
    const processes = {};
    for (const id of ["stopped", "killed", "running"]) {
      processes[id] = box.idleProcess();
      await claude(box, id, { pid: processes[id].pid }).begin();
      await box.ok(["tell", id, `For ${id}`]);
    }
    for (const id of ["stopped", "killed"]) await kill(processes[id]);
    match(
      (await box.run(["stop", "stopped"])).stderr,
      /Dropped a message that \w+ had not read: "For stopped"/,
    );
    await box.ok(["episode", "end", "killed"]);
    for (const file of mailboxes(box)) Deno.utimeSync(`${box.state}/mail/${file}`, 0, 0);
    await box.ok(["gc"]);
    const left = mailboxes(box).map((file) => JSON.parse(readText(`${box.state}/mail/${file}`)));
    deepEqual(left.map(({ messages }) => messages[0].text), ["For running"]);
  },
);

posixTest("a message waits for the resume of a conversation that was cut off", async (box) => {
  for (const id of ["crashed", "hung-up"]) {
    const process = box.idleProcess();
    const before = await claude(box, id, { pid: process.pid }).begin();
    await box.ok(["tell", id, `For ${id}`]);
    if (id === "hung-up") {
      await before.send("SessionEnd", { reason: "interrupted" });
    }
    await kill(process);
    for (const file of mailboxes(box)) Deno.utimeSync(`${box.state}/mail/${file}`, 0, 0);
    await box.ok(["gc"]);
    const after = claude(box, id, { pid: box.idleProcess().pid });
    await after.send("SessionStart", { source: "resume" });
    match(await after.prompt(), new RegExp(`For ${id}`));
  }
});

test("`uninstall --messages` drops the messages that wait, and says so", async (box) => {
  await box.ok(["install", "claude", "--messages"]);
  await claude(box, "a").begin();
  await box.ok(["tell", "a", "Hello"]);
  match((await box.run(["uninstall", "claude", "--messages"])).stderr, /Dropped a message/);
  deepEqual(mailboxes(box), []);
});

posixTest(
  "a message that is sent in the middle of /clear reaches the new conversation",
  async (box) => {
    const { pid } = box.idleProcess();
    await (await claude(box, "a", { pid }).begin()).send("SessionEnd", { reason: "clear" });
    const telling = tellJob(box.state, "a", "Hello", { timeoutMs: 1 }, throwProblem);
    const next = claude(box, "b", { pid });
    await next.send("SessionStart", { source: "clear" });
    await telling;
    match(await next.prompt(), /Hello/);
  },
);

test("a project's hook beside the user's does not end a turn that goes on for a message", async (box) => {
  const send = (name, ...flags) =>
    box.ok(["hook", "codex", ...flags], { input: claudePayload(name, "a", { cwd: box.project }) });
  await send("UserPromptSubmit", "--messages");
  for (const order of [[["--messages"], []], [[], ["--messages"]]]) {
    await box.ok(["tell", "a", "a-note"]);
    let replies = "";
    for (const flags of order) replies += await send("Stop", ...flags);
    deepEqual([replies.match(/a-note/g).length, await stateOf(box)], [1, "working"]);
  }
  await send("Stop");
  await send("Stop", "--messages");
  equal(await stateOf(box), "idle");
});
