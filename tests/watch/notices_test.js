import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { userServer } from "../support/tmux.js";
import { fakeDesktop } from "../support/watching.js";
import { noticer } from "../../lib/watch/notices.ts";

const TEXT = "#(touch pwned) #{pid} %Y;";

async function finishTurn(box, providerSession) {
  for (const kind of ["prompt", "stop"]) {
    const event = { agent: "bot", providerSession, kind, cwd: box.project, title: TEXT };
    await applyToEpisode(box.state, event);
  }
}

/** A terminal that runs a shell line. Resolves to a function that waits until it has received a text. */
async function terminalWith(box, servers, name, line) {
  const raw = box.write(`${box.root}/${name}.raw`, "");
  const start = ["new-session", "-d", "-x", "200", `sleep 0.2; TMUX= TERM=xterm ${line}`];
  await userServer(box, servers, name)(...start, ";", "pipe-pane", `cat >> '${raw}'`);
  return (text) => until(`${name} to get ${text}`, () => readText(raw).includes(text));
}

/** Returns a shell line that watches, and a function that waits until it does. */
function watching(box) {
  box.useProcesses();
  Object.assign(box.env, { TMUX_TMPDIR: box.root, SHELL: "/bin/sh" });
  const log = box.write(`${box.root}/log`, "");
  const line = `cleat watch --notify 2> '${log}'`;
  return [line, () => until("watch", () => readText(log).includes("Watching"))];
}

const NOTICE = `\x1b]9;cleat: bot in project has finished: ${TEXT}\x07`;
const lacks = (...programs) => Deno.build.os !== "linux" || !programs.every(findProgram);

posixTest(
  "a notice from a hidden tmux window reaches whoever attaches, by ssh too",
  async (box) => {
    const [line, isWatching] = watching(box);
    const desktop = fakeDesktop(box);
    await using servers = new AsyncDisposableStack();
    const tmux = userServer(box, servers, "inner");
    await tmux("new-session", "-d", "sleep 600", ";", "new-window", "-d", line);
    await isWatching();
    await finishTurn(box, "unattached");
    await until("the desktop's notice", () => desktop().length === 1);

    const attach = "SSH_CONNECTION='::1 1 ::1 22' tmux -L inner attach";
    const first = await terminalWith(box, servers, "first", attach);
    await first("\x1b]9;cleat: While you were away: bot in project has finished\x07");
    const second = await terminalWith(box, servers, "second", attach);
    await until("two clients", async () => (await tmux("list-clients")).includes("\n"));
    await finishTurn(box, "attached");
    for (const gets of [first, second]) await gets(NOTICE);
    await until("the status line", async () => {
      const shown = await exec(["tmux", "-L", "second", "capture-pane", "-p"], box.options());
      return shown.stdout.includes(`has finished: ${TEXT}`);
    });
    equal(desktop().length, 1);
  },
  { ignore: lacks("tmux") },
);

posixTest("a notice from a hidden window of screen reaches its terminal", async (box) => {
  const [line, isWatching] = watching(box);
  const desktop = fakeDesktop(box);
  box.env.SCREENDIR = `${box.root}/screens`;
  const config = `autodetach off\nscreen sh -c "${line}"\nscreen sleep 600\n`;
  const attach = `SSH_CONNECTION=x screen -c '${box.write(`${box.root}/screenrc`, config)}'`;
  await using servers = new AsyncDisposableStack();
  const gets = await terminalWith(box, servers, "outer", attach);
  servers.defer(() => exec(["screen", "-X", "quit"], box.options()));
  await isWatching();
  await finishTurn(box, "a");
  await gets(NOTICE);
  deepEqual(desktop(), []);
}, { ignore: lacks("tmux", "screen") });

Deno.test("the resume of an agent that was killed raises no notice of a failure", () => {
  const raised = [];
  const episode = {
    id: "a",
    state: "closed",
    endReason: "superseded",
    exitCode: 137,
    problem: null,
  };
  noticer("", [], (notice) => raised.push(notice))({ from: "lost", episode });
  deepEqual(raised, []);
});
