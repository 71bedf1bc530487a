// Each command, once, as a process of the program that ships: its bundle, flags and permissions.
import { root } from "../../lib/cli/app.ts";
import { entriesOf } from "../../lib/cli/help.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, contextOf, posixTest, until } from "../support/box.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { mdc } from "../support/rules.js";
import { writeClaude } from "../support/transcripts.js";
import { startWatch } from "../support/watching.js";
import { ensure } from "../support/workspace.js";

const covered = [];

/** `body` gets a function that runs this command with more words, and returns its JSON. */
function smoke(command, behaviour, body) {
  covered.push(command);
  posixTest(`the installed \`${command}\` ${behaviour}`, (box) => {
    box.useProcesses();
    return body(box, (...more) => box.json([...command.split(" "), ...more]));
  });
}

const WINDOW = ["--agent", "claude", "--provider-session", "s"];
const input = claudePayload("UserPromptSubmit", "s", { prompt: "Go" });
const talk = (box) => box.claude("UserPromptSubmit", "s");
const bind = (box) => box.ok(["name", "bind", "n", ...WINDOW]);
const settings = (box) => readText(`${box.home}/.claude/settings.json`) ?? "";
const sessions = (episodes) => episodes.map(({ providerSession }) => providerSession);
const loaded = async (box) =>
  (await box.json(["ledger", "show", ...WINDOW])).loaded.map(({ id }) => id);

/** Makes the workspace `x`, and returns its path. */
async function workspace(box) {
  await box.initRepo();
  return (await ensure(box, "x")).path;
}

/** The same, for a workspace that is published on the remote `origin`. */
async function published(box) {
  await box.initRepo();
  await box.git(["clone", "-q", "--bare", ".", `${box.root}/origin`]);
  await box.git(["remote", "add", "origin", `${box.root}/origin`]);
  return (await ensure(box, "x", "--remote", "origin")).path;
}

smoke("hook", "records an event", async (box) => {
  await talk(box);
  match(Object.values(box.stateFiles()).join(), /"working"/);
});

smoke("once", "says its text", async (box) => {
  equal(contextOf(await box.ok(["once", "k", "--text", "Hello"], { input })), "Hello");
});

smoke("offer", "passes on a suggestion", async (box) => {
  const line = JSON.stringify({ id: "a", confidence: 1, text: "Try this" });
  equal(contextOf(await box.ok(["offer", "--", "echo", line], { input })), "Try this");
});

smoke("ls", "lists an open conversation", async (box, run) => {
  await talk(box);
  deepEqual(sessions(await run()), ["s"]);
});

smoke("show", "shows a conversation", async (box, run) => {
  await talk(box);
  equal((await run("s")).state, "working");
});

smoke("tell", "queues a message for a busy agent", async (box, run) => {
  const hook = (name, fields) =>
    box.ok(["hook", "claude", "--messages"], { input: claudePayload(name, "s", fields) });
  await hook("SessionStart");
  await hook("UserPromptSubmit");
  deepEqual(await run("s", "Hello"), { status: "queued", reason: "it is working" });
  match(await hook("PostToolUse", { tool_name: "Bash", tool_input: {} }), /From the user:\\nHello/);
});

smoke("run-hook", "runs a team's script", async (box) => {
  box.write(
    "hook.ts",
    `import { runHook } from "@cleat/cleat"; await runHook((call) => call.say("Hi"));`,
  );
  equal(contextOf(await box.ok(["run-hook", "--", "./hook.ts"], { input })), "Hi");
});

smoke("last", "prints the last answer", async (box, run) => {
  writeClaude(box, "s", ["question", "answer"]);
  equal((await run("s")).text, "answer");
});

smoke("log", "lists an ended conversation", async (box, run) => {
  await talk(box);
  await box.claude("SessionEnd", "s");
  deepEqual(sessions(await run()), ["s"]);
});

smoke("wait", "returns an agent whose turn is over", async (box, run) => {
  await talk(box);
  await box.claude("Stop", "s");
  equal((await run("s"))[0].state, "idle");
});

smoke("watch", "prints a change", async (box) => {
  const { lines } = await startWatch(box, ["--json"]);
  await talk(box);
  await until("the change", () => lines.some((line) => line.includes('"working"')));
});

smoke("find", "finds a word of a transcript", async (box, run) => {
  writeClaude(box, "s", ["a needle"]);
  deepEqual(sessions(await run("needle")), ["s"]);
});

smoke("open", "starts an agent under a name", async (box) => {
  fakeAgent(box);
  await box.ok(["open", "n", "--agent", "claude"], { env: { SCRIPT: "talk s" } });
  equal((await box.json(["name", "get", "n"])).token, "s");
});

smoke("resume", "starts a lost agent again", async (box) => {
  const launches = fakeAgent(box);
  await box.claude("UserPromptSubmit", "s", {}, { CLAUDE_PID: "4000000" });
  await box.ok(["resume", "s"], { env: { SCRIPT: "talk s" } });
  match(launches()[0].join(" "), /--resume.s$/);
});

smoke("go", "tells where an agent is", async (box, run) => {
  const { pid } = box.idleProcess();
  await box.hook("builder", { event: "prompt", providerSession: "s", pid });
  equal((await run("s")).pid, pid);
});

smoke("stop", "ends an agent", async (box, run) => {
  fakeAgent(box);
  const launcher = await running(box, ["open", "n", "--agent", "claude"], "talk s; wait_here");
  equal((await run("n")).stopped, "politely");
  equal((await launcher.status).signal, "SIGTERM");
});

smoke("install", "wires an agent", async (box, run) => {
  await run("claude");
  match(settings(box), /hook claude/);
});

smoke("uninstall", "takes the wiring out", async (box, run) => {
  await box.ok(["install", "claude"]);
  equal((await run("claude"))[0].changed, true);
  equal(settings(box).includes("hook claude"), false);
});

smoke("doctor", "finds a fresh wiring in order", async (box, run) => {
  await box.ok(["install", "claude"]);
  const { ok, narrowing } = await run();
  deepEqual([ok, narrowing], [true, true]);
});

smoke("rules", "tells that a rule matches", async (box, run) => {
  await box.initRepo({ ".cursor/rules/a.mdc": mdc("*.ts", "Text") });
  deepEqual((await run("a.ts")).map(({ matches }) => matches), [true]);
});

smoke("completions", "prints a script", async (box) => {
  match(await box.ok(["completions", "bash"]), /^complete .* cleat$/m);
});

smoke("gc", "drops old history", async (box, run) => {
  await talk(box);
  await box.claude("SessionEnd", "s");
  equal((await run("--retention", "0s")).episodes, 1);
});

smoke("name bind", "names a conversation", async (_box, run) => {
  equal((await run("n", ...WINDOW)).token, "s");
});

smoke("name get", "finds a name's conversation", async (box, run) => {
  await bind(box);
  equal((await run("n")).token, "s");
});

smoke("name list", "lists a name", async (box, run) => {
  await bind(box);
  deepEqual((await run()).map(({ name }) => name), ["n"]);
});

smoke("name forget", "drops a name", async (box, run) => {
  await bind(box);
  deepEqual(await run("n"), { forgotten: true });
});

smoke("name adopt", "takes over the names of a moved project", async (box, run) => {
  const old = `${box.home}/old`;
  Deno.mkdirSync(old);
  await box.ok(["name", "bind", "n", ...WINDOW], { cwd: old });
  box.remove(old);
  deepEqual(await run(old), { adopted: ["n"], skipped: [] });
});

smoke("ledger claim", "claims an id", async (_box, run) => {
  deepEqual(await run("a", ...WINDOW), { claimed: true });
});

smoke("ledger used", "marks an id", async (box, run) => {
  await run("a", ...WINDOW);
  deepEqual(await loaded(box), ["a"]);
});

smoke("ledger show", "lists what was claimed", async (box) => {
  await box.ok(["ledger", "claim", "a", ...WINDOW]);
  deepEqual(await loaded(box), ["a"]);
});

smoke("ledger clear", "empties a window", async (box, run) => {
  await box.ok(["ledger", "claim", "a", ...WINDOW]);
  deepEqual(await run(...WINDOW), { cleared: true });
});

smoke("episode start", "opens an episode", async (box, run) => {
  await run(...WINDOW);
  deepEqual(sessions(await box.json(["ls"])), ["s"]);
});

smoke("episode end", "closes an episode", async (box, run) => {
  await talk(box);
  equal((await run("s")).state, "closed");
});

smoke("episode relink", "gives an episode another id", async (box, run) => {
  await talk(box);
  equal((await run("s", "--provider-session", "t")).providerSession, "t");
});

smoke("workspace ensure", "makes a worktree", async (box) => {
  equal(readText(`${await workspace(box)}/a.txt`), "a\n");
});

smoke("workspace id", "gives the id that ensure uses", async (box, run) => {
  await box.initRepo();
  const { workspaceId } = await run("x");
  match(workspaceId, /\w/);
  equal((await ensure(box, "x")).workspaceId, workspaceId);
});

smoke("workspace list", "lists a workspace", async (box, run) => {
  const path = await workspace(box);
  deepEqual((await run()).map((row) => row.path), [box.project, path]);
});

for (const group of ["", "workspace "]) {
  smoke(`${group}diff`, "shows a job's work", async (box, run) => {
    await box.commit(await workspace(box), "new", "work");
    match((await run("x")).patch, /^\+work$/m);
  });

  smoke(`${group}merge`, "lands a job's work", async (box, run) => {
    await box.commit(await workspace(box), "new", "work");
    await run("x");
    equal(readText(`${box.project}/new`), "work");
  });
}

smoke("workspace checkpoint", "pushes uncommitted work", async (box, run) => {
  box.write(`${await published(box)}/new`, "work");
  const { commit } = await run("x");
  equal(await box.git(["show", `${commit}:new`], `${box.root}/origin`), "work");
});

smoke("workspace retire", "takes a job off the remote", async (box, run) => {
  await published(box);
  equal((await run("x", "--remote", "origin")).retired, true);
});

smoke("workspace remove", "removes a worktree", async (box, run) => {
  const path = await workspace(box);
  deepEqual([(await run("x")).removed, exists(path)], [true, false]);
});

smoke("workspace prune", "removes a merged workspace", async (box, run) => {
  const path = await workspace(box);
  await box.git(["merge", "-q", await box.commit(path, "new")]);
  await run("--merged");
  equal(exists(path), false);
});

smoke("workspace trash", "lists a removed workspace", async (box, run) => {
  await workspace(box);
  await box.ok(["workspace", "remove", "x"]);
  deepEqual((await run()).map(({ name }) => name), ["x"]);
});

smoke("workspace hook", "makes the worktree that Claude Code asks for", async (box) => {
  await box.initRepo();
  const input = claudePayload("WorktreeCreate", "s", { name: "x", cwd: box.project });
  equal(readText(`${await box.ok(["workspace", "hook"], { input })}/a.txt`), "a\n");
});

Deno.test("every command has a smoke test", () => {
  const commands = entriesOf(root.help).filter(({ help }) => "flags" in help);
  deepEqual(covered.toSorted(), commands.map(({ name }) => name).sort());
});
