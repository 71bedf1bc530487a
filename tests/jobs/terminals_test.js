// The real kitty, screen and zellij, each with a stand-in agent.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { commandLine, findProgram } from "../../lib/system/shell.ts";
import { check, exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { tmuxTest } from "../support/tmux.js";

const NAME = '-a"$HOME\\1^A%n;';
const WAITS = "talk s; wait_here";
const lacks = (...programs) => !programs.every((name) => findProgram(name));

/**
 * A shell for a terminal to run, and a function that has it run cleat. It takes its lines from
 * files, since keys would go to whichever pane has the focus.
 */
function shellIn(box, name = "shell") {
  const dir = `${box.root}/${name}`;
  const path = `${dir}/loop`;
  box.write(
    path,
    `#!/bin/sh
: >${dir}/up
while [ -d ${dir} ]; do
  if [ -e ${dir}/line ]; then mv ${dir}/line ${dir}/now; sh ${dir}/now >${dir}/out; mv ${dir}/out ${dir}/done; fi
  sleep 0.05
done`,
    0o755,
  );
  const cleat = async (args, SCRIPT = "") => {
    await until("the shell", () => readText(`${dir}/up`) === "");
    box.remove(`${dir}/done`);
    const line = commandLine("posix", ["env", `SCRIPT=${SCRIPT}`, "cleat", ...args]);
    box.write(`${dir}/next`, `cd ${commandLine("posix", [box.cwd])}; ${line} 2>&1`);
    Deno.renameSync(`${dir}/next`, `${dir}/line`);
    return await until(`the end of ${args[0]}`, () => readText(`${dir}/done`));
  };
  return { path, cleat };
}

const ask = async (box, ...words) => (await check(words, box.options())).trim();

/** Each starts its terminal with `shell` in it, and resolves to a function that tells the shown tab's title. */
const START = {
  async screen(box, terminal, stack, shell) {
    box.env.SCREENDIR = `${box.root}/screens`;
    Deno.mkdirSync(box.env.SCREENDIR, { mode: 0o700 });
    stack.defer(() => exec(["screen", "-S", "work", "-X", "quit"], box.options()));
    await terminal.window(`SCREENDIR=${box.env.SCREENDIR} screen -S work -t home ${shell}`);
    return () => ask(box, "screen", "-S", "work", "-Q", "title");
  },

  async zellij(box, terminal, stack, shell) {
    box.env.ZELLIJ_SOCKET_DIR = `${box.root}/z`;
    const config = `${box.root}/zellij.kdl`;
    box.write(
      config,
      `default_shell "${shell}"\nshow_release_notes false\nshow_startup_tips false`,
    );
    stack.defer(() => exec(["zellij", "kill-session", "work"], box.options()));
    await terminal.window(
      `TMPDIR=${box.root} ZELLIJ_SOCKET_DIR=${box.root}/z zellij -c ${config} -s work`,
    );
    return async () => {
      // A busy zellij may give no answer, or overlook its session.
      const action = (name, answer) =>
        until(
          name,
          async () =>
            (await exec(["zellij", "-s", "work", "action", name], box.options())).stdout.match(
              answer,
            ),
        );
      const tabs = await action("dump-layout", /^ {4}tab name=.*/gm);
      const names = await action("query-tab-names", /.+/g);
      return names[tabs.findIndex((line) => line.includes("focus=true"))];
    };
  },

  async kitty(box, terminal, stack, shell, flags = "-o allow_remote_control=socket-only") {
    const display = `${box.root}/display`;
    const server = await terminal.window(`exec Xvfb -displayfd 3 -nolisten tcp 3>${display}`);
    const pid = await server.pid();
    stack.defer(() => Deno.kill(pid));
    const number = await until("the display", () => readText(display)?.trim());
    await terminal.window(
      `DISPLAY=:${number} LIBGL_ALWAYS_SOFTWARE=1 exec kitty -c NONE ${flags} ` +
        `-o 'listen_on=unix:~/.kitty-socket' ${shell}`,
    );
    return async () => {
      const socket = listDir(box.home).find((name) => name.startsWith(".kitty-socket"));
      const [{ tabs }] = JSON.parse(
        await ask(box, "kitty", "@", `--to=unix:${box.home}/${socket}`, "ls"),
      );
      return tabs.find((tab) => tab.is_active ?? tab.is_active_tab).title;
    };
  },
};

/** Every terminal starts inside the test's tmux, which is thus an outer terminal with live variables. */
function terminalTest(kind, name, body) {
  tmuxTest(`${name} [long]`, async (box, terminal, server) => {
    const launches = fakeAgent(box);
    box.cwd = `${box.root}/a $HOME 'b`;
    box.write(`${box.cwd}/file`, "");
    const { path, cleat } = shellIn(box);
    await using stack = new AsyncDisposableStack();
    const start = (shell = path, ...rest) => START[kind](box, terminal, stack, shell, ...rest);
    await body({ box, terminal, server, launches, path, cleat, start });
  }, { ignore: kind === "kitty" ? lacks("kitty", "Xvfb") : lacks(kind) });
}

for (const kind of Object.keys(START)) {
  terminalTest(
    kind,
    `in ${kind}, -d makes a tab, go lands on it, and an early exit is reported`,
    async ({ box, launches, cleat, start }) => {
      const shown = await start();
      const job = `x${NAME}`;
      const openJob = (name, script) =>
        cleat(["open", name, "-d", "--json", "--agent=claude"], script);
      match(
        await openJob("bad", "echo unknown option >&2; exit 2"),
        // On a busy machine zellij's dump of a new tab can stay empty.
        kind === "zellij"
          ? /exited at once .* status 2(: unknown option|\. Run it without -d)/
          : /exited at once .* status 2: unknown option/,
      );
      const home = await shown();
      const { window, attach, episode } = JSON.parse(await openJob(job, WAITS));
      deepEqual([window, attach, launches()[1][0], await shown()], [job, null, box.cwd, home]);
      equal(JSON.parse(await cleat(["go", job, "--json"])).via, kind);
      equal(await shown(), job);

      // A window of resume starts from a login, and must still be found.
      await box.ok(["stop", episode.id]);
      await until("the tab's end", async () => await shown() === home);
      box.write(`${box.home}/.profile`, `export PATH='${box.env.PATH}' SCRIPT='${WAITS}'`);
      match(await cleat(["resume", job, "-d"]), /^Resumed .+ \(claude, id \w+\) in the window/);
      equal(await shown(), home);
      equal(JSON.parse(await cleat(["go", job, "--json"])).via, kind);
      equal(await shown(), job);
    },
  );
}

terminalTest(
  "zellij",
  "an action is sent again when zellij overlooks its session",
  async ({ box, cleat, start }) => {
    const shown = await start();
    await cleat(["open", "job", "-d", "--agent=claude"], WAITS);
    box.write(
      `${box.root}/shy/zellij`,
      `#!/bin/sh
mkdir ${box.root}/first 2>/dev/null && echo "There is no active session!" >&2 && exit 1
mkdir ${box.root}/second 2>/dev/null && echo "Session 'work' not found." >&2 && exit 1
PATH=\${PATH#*:} exec zellij "$@"`,
      0o755,
    );
    const env = { PATH: `${box.root}/shy:${box.env.PATH}` };
    await box.ok(["go", "job"], { env });
    ok(exists(`${box.root}/second`));
    equal(await shown(), "job");
  },
);

terminalTest(
  "screen",
  "go finds a renumbered screen window, and shows the tmux pane around it",
  async ({ box, terminal, cleat, start }) => {
    const shown = await start();
    await cleat(["open", "job", "-d", "--agent=claude"], WAITS);
    await ask(box, "screen", "-S", "work", "-p", "1", "-X", "number", "0");
    await terminal.enter(`SCREENDIR=${box.env.SCREENDIR} cleat go job; echo went-$?`);
    await terminal.waitFor(/went-0/);
    deepEqual([await shown(), await terminal.format("#{window_active}")], ["job", "0"]);
  },
);

terminalTest(
  "screen",
  "go stays away from a screen window that has taken the number of the agent's",
  async ({ box, cleat, start }) => {
    const shown = await start();
    await cleat(["--version"]);
    const screen = (...words) => ask(box, "screen", "-S", "work", ...words);
    const agent = box.write(`${box.root}/agent`, `SCRIPT='${WAITS}' cleat open job --agent=claude`);
    await screen("-X", "screen", "4", "sh", agent);
    await until("the agent", async () => await box.ok(["ls", "--count"]) === "1 working");
    await screen("-p", "4", "-X", "number", "9");
    await screen("-X", "screen", "-t", "other", "4", "sleep", "600");
    await screen("-X", "select", "0");
    equal(await shown(), "home");
    match(await cleat(["go", "job"]), /began as number 4, and so did another/);
    equal(await shown(), "home");
  },
);

terminalTest(
  "kitty",
  "tmux in kitty gets the new window, and go from another tab shows both",
  async ({ box, server, path, cleat, start }) => {
    const tmux = server("inner");
    const inner = shellIn(box, "inner");
    const session = `${box.root}/session`;
    box.write(
      session,
      `new_tab mux\nlaunch env -u TMUX tmux -L inner -f /dev/null new ${inner.path}\n` +
        `new_tab home\nlaunch ${path}\nfocus`,
    );
    const shown = await start(`--session ${session}`);
    await inner.cleat(["open", "job", "-d", "--agent=claude"], WAITS);
    equal(await shown(), "home");
    equal(JSON.parse(await cleat(["go", "job", "--json"])).via, "tmux");
    deepEqual([await shown(), await tmux("display-message", "-p", "#W")], ["mux", "job"]);
  },
);

terminalTest(
  "kitty",
  "without kitty's remote control, -d uses tmux and go names the setting",
  async ({ box, server, path, cleat, start }) => {
    server("default");
    await start(path, "");
    match(await cleat(["open", "job", "-d", "--agent=claude"], WAITS), /tmux attach -t cleat/);
    const script = `talk t; cleat go here >~/said; mv ~/said ~/heard`;
    await cleat(["open", "here", "--agent=claude"], `${script}; echo over`);
    match(readText(`${box.home}/heard`), /in the kitty pane 1.*allow_remote_control socket-only/);
  },
);

tmuxTest(
  "the variables of a terminal that no ancestor is in are ignored",
  async (box, _, server) => {
    fakeAgent(box);
    server("default");
    const env = {
      SCRIPT: WAITS,
      ...{ STY: "4000000.work", WINDOW: "1", ZELLIJ_SESSION_NAME: "work", ZELLIJ_PANE_ID: "1" },
      ...{ KITTY_WINDOW_ID: "1", KITTY_LISTEN_ON: `unix:${box.root}/gone` },
    };
    match(await box.ok(["open", "job", "-d", "--agent=claude"], { env }), /tmux attach -t cleat/);
    equal((await box.json(["go", "job"], { env })).via, "tmux");
    const plain = { ...env, SCRIPT: "talk t; cleat go plain --json" };
    const { via, pane } = JSON.parse(
      await box.ok(["open", "plain", "--agent=claude"], { env: plain }),
    );
    deepEqual([via, pane], ["none", null]);
    equal((await box.json(["go", "job"], { env: { CLEAT_GO: "true" } })).via, "command");
  },
);

tmuxTest(
  "go moves the client of the caller's session, and no other",
  async (box, terminal, server) => {
    fakeAgent(box);
    const tmux = server("one");
    const { path, cleat } = shellIn(box);
    box.cwd = box.project;
    await tmux.start("new-session", "sh", "-s", "theirs");
    await tmux.start("new-session", "sh", "-s", "mine");
    await tmux.start("new-window", path, "-t", "mine:");
    await tmux.start("new-session", `SCRIPT='${WAITS}' cleat open job --agent=claude`, "-s", "job");
    const clients = async () => (await tmux("list-clients", "-F", "#S")).split("\n").sort().join();
    await terminal.window("TMUX= tmux -L one attach -t theirs");
    await until("their client", async () => await clients() === "theirs");
    await terminal.window("TMUX= tmux -L one attach -t mine");
    await until("both clients", async () => await clients() === "mine,theirs");
    await until("the agent", async () => await box.ok(["ls", "--count"]) === "1 working");
    await cleat(["go", "job", "--json"]);
    equal(await clients(), "job,theirs");
  },
);

tmuxTest(
  "go leaves a script's control client and another session's client alone",
  async (box, terminal, server) => {
    fakeAgent(box);
    const [one, two] = [server("one"), server("two")];
    const { path, cleat } = shellIn(box);
    box.cwd = box.project;
    await one.start("new-session", path, "-s", "mine");
    await one.start("new-session", "sh", "-s", "theirs");
    await two.start("new-session", `SCRIPT='${WAITS}' cleat open job --agent=claude`);
    await terminal.window("TMUX= tmux -L one attach -t theirs");
    await terminal.window("sleep 600 | TMUX= tmux -L one -C attach -t mine | cat");
    const clients = async () => (await one("list-clients", "-F", "#S")).split("\n").sort().join();
    await until("both clients", async () => await clients() === "mine,theirs");
    await until("the agent", async () => await box.ok(["ls", "--count"]) === "1 working");
    const attached = () => one("list-clients", "-F", "#{client_pid} #S");
    const before = await attached();
    // With no client of the caller's to move, it only says how to attach.
    match(await cleat(["go", "job"]), /attach-session/);
    deepEqual([await attached(), await one("list-windows", "-a", "-F", "#S")], [
      before,
      "mine\ntheirs",
    ]);
  },
);
