import { parsePicks } from "../../lib/cli/commands/resume.ts";
import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { throwProblem } from "../../lib/state/record.ts";
import { readText } from "../../lib/system/files.ts";
import { findProgram, quote } from "../../lib/system/shell.ts";
import { Watcher } from "../../lib/watch/watcher.ts";
import { deepEqual, doesNotMatch, equal, match, throws } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { fakeAgent, running } from "../support/fake_agent.js";
import { tmuxTest } from "../support/tmux.js";

// macOS hides the variables of the fake agent's /bin/sh. A real agent shows its own, as this does.
const DENO = `${quote("posix", Deno.execPath())} eval --no-config`;
const STARTER = Deno.build.os === "darwin"
  ? `${DENO} 'new Deno.Command("claude").spawn()'`
  : "claude";

const agentLine = (id, ...events) =>
  `SCRIPT='${
    events.map((name) => `ev ${name} ${id}; `).join("")
  }echo in-${id}; read -r x' ${STARTER}`;
const listed = (box, count) =>
  until("the agents", async () => (await box.ok(["ls", "--count"])) === count);

tmuxTest(
  "go attaches from outside, and then crosses sessions and servers",
  async (box, terminal, server) => {
    fakeAgent(box);
    const [one, two] = [server("one"), server("it's #{two};")];
    await one.start("new-session", "sh", "-s", "first");
    const home = await one.start("split-window", `${agentLine("a", "UserPromptSubmit")}; sh`);
    await one.start("new-session", "sh", "-s", "second");
    const near = await one.start(
      "new-window",
      `${agentLine("b", "UserPromptSubmit")}; sh`,
      "-t",
      "second:",
    );
    await two.start("new-session", "sh");
    const far = await two.start("new-window", agentLine("c", "UserPromptSubmit"));
    await listed(box, "3 working");
    equal((await box.error(["go"])).code, "not_found");
    await terminal.enter("cleat go a");
    await one.shows(home);
    await terminal.keys("Enter", "cleat go b", "Enter");
    await one.shows(near);
    await terminal.keys("Enter", "cleat go c", "Enter");
    await two.shows(far);
    equal(await one("list-clients"), "");
  },
);

tmuxTest(
  "the docs' lines give a status bar, a jump key and a popup",
  async (box, terminal, server) => {
    fakeAgent(box);
    const tmux = server("default");
    await tmux.start("new-session", "sh");
    const busy = await tmux.start("new-window", agentLine("a", "UserPromptSubmit"));
    const asking = await tmux.start(
      "new-window",
      agentLine("b", "UserPromptSubmit", "PermissionRequest"),
    );
    await listed(box, "1 waiting, 1 working");
    await tmux(
      "source-file",
      box.write("tmux.conf", blocksUnder("docs/watching.md", "In tmux")[0]),
    );
    await terminal.enter("tmux attach");
    await terminal.waitFor(/1 waiting, 1 working/);
    await terminal.keys("C-b", "a");
    await tmux.shows(asking);
    await terminal.keys("C-b", "A");
    await terminal.waitFor(/> waiting/);
    await terminal.keys("j", "Enter");
    await tmux.shows(busy);
    await until("the popup's end", async () => !(await terminal.screen()).includes("q quits"));
  },
);

tmuxTest(
  "outside tmux, go runs CLEAT_GO with the agent's variables, or says where it is",
  async (box, terminal) => {
    const cwd = `${box.root}/$(touch pwned)`;
    // The terminal's own tmux must stay out of sight, and so must the shell that knows of it.
    box.write(
      "agent",
      `echo '{"event":"prompt","providerSession":"s","cwd":"${cwd}","pid":'$$'}' | cleat hook bot; exec ${DENO} "setTimeout(() => {}, 600000)"`,
    );
    await terminal.enter("(WEZTERM_PANE='7 b' sh agent </dev/tty &)");
    await listed(box, "1 working");
    const { pid, tty, via } = await box.json(["go", "s"]);
    equal(via, "none");
    match(
      await box.ok(["go", "s"]),
      new RegExp(`pid ${pid}, on /dev/\\S+, in .*WEZTERM_PANE=7 b.*Set CLEAT_GO`),
    );
    const CLEAT_GO =
      'echo "$CLEAT_AGENT_PID|$CLEAT_AGENT_TTY|$CLEAT_AGENT_CWD|$WEZTERM_PANE|$WINDOWID" > went';
    await box.ok(["go", "s"], { env: { CLEAT_GO, WEZTERM_PANE: "1", WINDOWID: "mine" } });
    equal(readText(`${box.project}/went`), `${pid}|${tty}|${cwd}|7 b|\n`);
    match(
      (await box.error(["go", "s"], { env: { CLEAT_GO: "echo no >&2; false" } })).message,
      /CLEAT_GO failed: no/,
    );
    Deno.kill(pid);
  },
);

tmuxTest(
  "resume opens named windows, names what cannot come back, and go resumes too [long]",
  async (box, terminal, server) => {
    const launches = fakeAgent(box);
    const tmux = server("default");
    box.write(`${box.home}/.profile`, "export SCRIPT=wait_here");
    const cwd = `${box.root}/#(touch pwned);`;
    box.write(`${cwd}/file`, "");
    const lose = (providerSession, cwd) =>
      applyToEpisode(box.state, {
        agent: "claude",
        providerSession,
        kind: "prompt",
        cwd,
        pid: 4000000,
      });
    await lose("gone", `${box.root}/gone`);
    await lose("plain", box.project);
    // The windows open newest first, and two records may otherwise share a millisecond.
    const lostAt = Date.now();
    await until("a later time", () => Date.now() > lostAt);
    await lose("named", cwd);
    await box.ok(["name", "bind", "#{pid} x;", "--agent=claude", "--provider-session=named"], {
      cwd,
    });
    const watcher = new Watcher(box.state, throwProblem);
    const { code, stdout } = await box.run(["resume", "--all", "--tmux"]);
    equal(code, 1);
    match(stdout, /Skipped .*\w{5}\)?: .*gone is gone[^]*tmux attach -t cleat/);
    equal(await box.ok(["ls", "--count"]), "2 idle, 1 lost");
    const stop = new AbortController();
    const first = watcher.changes(stop.signal).next();
    await until(
      "the board's rows",
      () => watcher.episodes.filter((e) => e.state === "idle").length === 2,
    );
    stop.abort();
    equal((await first).done, true);
    deepEqual((await tmux("list-windows", "-F", "#W")).split("\n"), [
      "_{pid} x;",
      "project claude",
    ]);
    await until("both", () => launches().length === 2);
    deepEqual(launches().sort(), [[cwd, "--resume=named"], [box.project, "--resume=plain"]]);
    match(
      (await box.error(["open", "#{pid} x;", "-d"], { cwd })).message,
      /`cleat go '#\{pid\} x;'`/,
    );
    doesNotMatch(await tmux("list-panes", "-a", "-F", "#{pane_current_path}"), /home$/m);

    box.write(`${box.root}/gone/file`, "");
    equal((await box.error(["go", "gone"])).code, "cannot_resume");
    await terminal.enter("SCRIPT='echo back-$((1+1))' cleat go gone");
    await terminal.waitFor(/back-2/);
  },
);

/** Loses a conversation whose agent, once it is back, writes down its environment. */
async function loseAgent(box, providerSession) {
  fakeAgent(box);
  const profile = `export FROM_PROFILE=1 SCRIPT='env >~/env.tmp; mv ~/env.tmp ~/env; wait_here'`;
  for (const file of [".profile", ".zprofile"]) box.write(`${box.home}/${file}`, profile);
  const event = { agent: "claude", providerSession, cwd: box.project, pid: 4000000 };
  await applyToEpisode(box.state, { ...event, kind: "prompt" });
  box.remove(`${box.home}/env`);
  return () => until("the agent", () => readText(`${box.home}/env`));
}

const shopShell = (box) => ({ SHOP_KEY: "shop", PATH: `/shop/.venv/bin:${box.env.PATH}` });

tmuxTest(
  "a server that resume starts has the login's variables, and not the calling shell's",
  async (box, _terminal, server) => {
    const tmux = server("default");
    const seen = await loseAgent(box, "s");
    const env = { ...shopShell(box), SSH_AUTH_SOCK: `${box.root}/agent` };
    await box.ok(["resume", "--all", "--tmux"], { env });
    for (const text of [await seen(), await tmux("show-environment", "-g")]) {
      doesNotMatch(text, /shop/);
      match(text, /^FROM_PROFILE=1$/m);
      match(text, /^SSH_AUTH_SOCK=.*agent$/m);
    }
    match(await seen(), /^TMUX_PANE=%/m);
  },
);

tmuxTest(
  "a window has no variable of the shell that started the server, or of the one that calls go",
  async (box, _terminal, server) => {
    const seen = await loseAgent(box, "s");
    Object.assign(box.env, shopShell(box));
    const tmux = server("default");
    await tmux.start("new-session", "sh");
    const stderr = await tmux("run-shell", `cd ${box.project}; OTHER_KEY=shop cleat go s 2>&1`);
    doesNotMatch(await seen() + stderr, /shop|_KEY/);
    match(await seen(), /^FROM_PROFILE=1$/m);
  },
);

for (
  const [shell, file, text] of [
    ["bash", ".bash_profile", ". ~/.profile; case $- in *i*) export FROM_RC=1;; esac"],
    ["zsh", ".zshrc", "export FROM_RC=1"],
    ["fish", ".config/fish/config.fish", "source ~/.profile; set -x FROM_RC 1"],
  ].filter(([shell]) => findProgram(shell))
) {
  tmuxTest(`a window has what ${shell} sets in a terminal`, async (box, _terminal, server) => {
    server("default");
    const seen = await loseAgent(box, "s");
    box.write(`${box.home}/${file}`, text);
    await box.ok(["resume", "--all", "--tmux"], { env: { SHELL: findProgram(shell) } });
    match(await seen(), /^FROM_RC=1$/m);
  });
}

posixTest("go reaches a name's agent that has gone on under another id", async (box) => {
  fakeAgent(box);
  await box.ok(["open", "x", "--agent=claude"], { env: { SCRIPT: "talk old; ev SessionEnd old" } });
  await running(box, ["open", "x"], "talk new; wait_here");
  await running(box, ["open", "y", "--agent=claude"], "talk a; ev SessionEnd a; talk b; wait_here");
  const rows = await box.json(["ls"]);
  for (const [name, id] of [["x", "new"], ["y", "b"]]) {
    const { pid } = rows.find(({ providerSession }) => providerSession === id);
    match(await box.ok(["go", name]), new RegExp(`claude runs as pid ${pid}\\b`));
  }
});

Deno.test("the picker takes several", () => {
  deepEqual(["", "2", "3, 1 3", "2-4", "ALL"].map((answer) => parsePicks(answer, 4).join("")), [
    "",
    "2",
    "31",
    "234",
    "1234",
  ]);
  for (const answer of ["0", "5", "3-2", "x", "1-99999999999"]) {
    throws(() => parsePicks(answer, 4), /from 1 to 4/);
  }
});

tmuxTest(
  "go keeps to this terminal's session of a group, and attaches no server inside itself",
  async (box, terminal, server) => {
    fakeAgent(box);
    const [outer, inner] = [server("outer"), server("inner")];
    await inner.start("new-session", "sh");
    const shell = await outer.start("new-session", "sh", "-s", "work");
    const agent = await outer.start("new-window", agentLine("a", "UserPromptSubmit"));
    await outer("new-session", "-d", "-t", "work", "-s", "group");
    await terminal.enter("tmux -L outer attach -t work");
    await terminal.window("TMUX= tmux -L outer attach -t group");
    const shows = (pane) =>
      until(
        "the panes",
        async () =>
          (await outer("list-clients", "-F", "#S #{pane_id}")).split("\n").sort().join() ===
            `group ${shell},work ${pane}`,
      );
    await Promise.all([shows(shell), listed(box, "1 working")]);
    await outer("run-shell", "-t", "work:", "cleat go a");
    await shows(agent);

    await outer("kill-session", "-t", "group");
    await outer("select-window", "-t", shell);
    await terminal.enter("TMUX= tmux -L inner attach");
    await until("the inner client", () => inner("list-clients"));
    await terminal.enter("cleat go a");
    await outer.shows(agent);
    match(await inner("list-clients"), /attached/);
  },
);

tmuxTest("tmux names the window of open after the job", async (box, _terminal, server) => {
  fakeAgent(box);
  const tmux = server("default");
  const line = "SCRIPT='while :; do echo ready; sleep 0.05; done' exec cleat open fix-auth";
  await tmux.start("new-session", `${line} --agent claude`);
  await until("its name", async () => await tmux("list-windows", "-F", "#W") === "cleat:fix-auth");
});
