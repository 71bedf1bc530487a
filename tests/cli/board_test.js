import { boardFrame } from "../../lib/cli/board/frame.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { selectEpisodes } from "../../lib/watch/listing.ts";
import { deepEqual, doesNotMatch, equal, match, ok } from "../support/assert.js";
import { fakeAgent } from "../support/fake_agent.js";
import { tmuxTest } from "../support/tmux.js";

tmuxTest(
  "the board follows changes, keys and a resize, and keeps its selection",
  async (box, terminal) => {
    const send = (providerSession, kind, more) =>
      applyToEpisode(box.state, {
        agent: "claude",
        providerSession,
        kind,
        title: `job-${providerSession}`,
        ...more,
      });
    await terminal.enter("cleat ls --watch");
    await terminal.waitFor(/No conversation is open/);
    const reply = {
      type: "assistant",
      message: { content: [{ type: "text", text: "All tests pass.\n\x1b[2JShip it?" }] },
    };
    await send("a", "start", { transcript: box.write("a.jsonl", `${JSON.stringify(reply)}\n`) });
    await send("b", "prompt");
    match(await terminal.waitFor(/working/), /> idle[^]*All tests pass\.\s+\ufffd\[2JShip it\?/);
    ok((await terminal.screen("-e")).includes("\x1b[36m"));
    await send("b", "permission", { asks: `${"word ".repeat(60)}the-end` });
    doesNotMatch(await terminal.waitFor(/waiting[^]*> idle/), /working|the-end/);
    for (
      const [key, selected] of [["k", /> waiting[^]*the-end/], ["Down", /> idle/], [
        "Up",
        /> waiting/,
      ], ["j", /> idle/]]
    ) {
      await terminal.keys(key);
      await terminal.waitFor(selected);
    }
    await terminal.keys("Enter");
    await terminal.waitFor(/claude runs as a process that cleat does not know/);
    await terminal.resize(3, 4);
    await terminal.waitFor(/^> ?…/m);
    await terminal.resize(70, 8);
    await terminal.waitFor(/WHAT +ID\n[^]*> idle[^]*\? keys/);
    await terminal.keys("q");
    await terminal.enter("NO_COLOR=1 cleat ls");
    await terminal.waitFor(/idle/);
    ok(!(await terminal.screen("-e")).includes("\x1b["));
  },
);

tmuxTest(
  "the board lends the terminal to where it goes, and restores it on any exit [long]",
  async (box, terminal, server) => {
    fakeAgent(box);
    const tmux = server("default");
    const pane = await tmux.start("new-session", "SCRIPT='talk a; read -r x' claude");
    box.write("board", "echo $$ > pid; exec cleat ls --watch");
    const pid = () => parseInt(Deno.readTextFileSync(`${box.project}/pid`));
    const visit = async () => {
      await terminal.keys("Enter");
      await tmux.shows(pane);
      await terminal.keys("C-b", "d");
      await terminal.waitFor(/> working/);
      await terminal.keys("C-c");
    };
    const exits = [visit, ...["SIGTERM", "SIGHUP"].map((signal) => () => Deno.kill(pid(), signal))];
    for (const [i, exit] of exits.entries()) {
      await terminal.enter(
        `was=$(stty -g); sh board; [ $was = $(stty -g) ] && echo same-$((${i}))`,
      );
      await terminal.waitFor(/> working/);
      await exit();
      await terminal.waitFor(new RegExp(`same-${i}`));
      equal(await terminal.format("#{alternate_on} #{cursor_flag} #{wrap_flag}"), "0 1 1");
    }
  },
);

Deno.test("a board never exceeds its screen, and always shows the selected row", () => {
  const table = ["head", ...Array.from({ length: 30 }, (_, i) => `row${i}`)];
  for (let rows = 2; rows < 45; rows++) {
    for (const selected of [0, 14, 29]) {
      const lines = boardFrame({
        table,
        selected,
        detail: "word ".repeat(200),
        footer: "keys ".repeat(9),
      }, { rows, columns: 20 });
      ok(lines.length <= rows && lines.every((line) => line.length <= 20));
      ok(lines.includes(`> row${selected}`));
    }
  }
});

tmuxTest(
  "the board follows the work of jobs in two repositories, and shows a diff",
  async (box, terminal) => {
    const paths = {};
    for (const [name, cwd] of [["one", box.project], ["two", `${box.home}/other`]]) {
      await box.initRepo({ "a.txt": "a\n" }, cwd);
      paths[name] = await box.ok(["workspace", "ensure", name], { cwd });
      const event = { agent: "claude", providerSession: name, cwd: paths[name] };
      await applyToEpisode(box.state, { ...event, kind: name === "one" ? "start" : "prompt" });
    }
    await box.commit(paths.one, "a.txt", "mine\x1b[2J\n");
    await terminal.resize(140, 20);
    await terminal.enter("cleat ls --watch");
    await terminal.waitFor(/cleat\/one +\+1 -1 +ready[^]*cleat\/two +- +-/);
    box.write(`${paths.two}/new`, "1\n2\n");
    await box.commit(box.project, "a.txt", "theirs\n");
    await terminal.waitFor(
      /one +\+1 -1 +conflict[^]*two +\+2 -0 +to commit[^]*Conflicts in a\.txt/,
    );
    await terminal.keys("d");
    await terminal.waitFor(/^-a\n\+mine\ufffd\[2J/m);
    await terminal.keys("q", "?");
    await terminal.waitFor(/^ +s +Stop the agent/m);
    await terminal.keys("q");
    await terminal.waitFor(/> idle[^]*\? keys/);
  },
);

tmuxTest("the board stops an agent only after a yes", async (box, terminal) => {
  const { pid, status } = box.idleProcess();
  const event = { agent: "mine", providerSession: "a", pid, cwd: box.project };
  await applyToEpisode(box.state, { ...event, kind: "prompt" });
  await terminal.enter("cleat ls --watch; cleat ls --count; read -r _; cleat ls --watch");
  await terminal.waitFor(/> working/);
  await terminal.keys("s");
  await terminal.waitFor(/Stop mine in project\? \(y\/n\)/);
  // Quitting waits for a stop that is under way.
  await terminal.keys("Enter", "q");
  await terminal.waitFor(/^1 working/m);
  await terminal.keys("Enter");
  await terminal.waitFor(/> working/);
  await terminal.keys("s", "y");
  await terminal.waitFor(/Stopped mine in project/);
  equal((await status).signal, "SIGTERM");
});

Deno.test("an agent that has handed its job over is listed below its successor", () => {
  const episode = (id, state, more) => ({
    id,
    state,
    problem: null,
    lastSeenAt: "2026-01-01",
    ...more,
  });
  const all = [episode("old", "idle", { handedTo: "codex" }), episode("new", "working")];
  deepEqual(selectEpisodes(all).map(({ id }) => id), ["new", "old"]);
});
