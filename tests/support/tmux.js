import { findProgram } from "../../lib/system/shell.ts";
import { check, exec } from "../../scripts/lib/task.ts";
import { posixTest, until } from "./box.js";
import { Terminal } from "./terminal.js";

/** A user's tmux server, which a `Terminal` can attach to. The one called `default` is the usual one. */
export function userServer(box, servers, name) {
  const words = ["tmux", "-u", "-f", "/dev/null", "-L", name];
  const run = async (...args) => (await check([...words, ...args], box.options())).trim();
  servers.defer(() => exec([...words, "kill-server"], box.options()));
  return Object.assign(run, {
    /** Starts a shell line, and resolves to its pane. */
    start: (verb, line, ...flags) => run(verb, "-dP", "-F", "#{pane_id}", ...flags, line),
    /** Waits until the attached terminal shows that pane. */
    shows: (pane) =>
      until(`the pane ${pane}`, async () => await run("list-clients", "-F", "#{pane_id}") === pane),
  });
}

/** A test with a terminal that is no tmux's, as far as its programs can tell. */
export function tmuxTest(name, body, { ignore = false } = {}) {
  posixTest(name, async (box) => {
    Object.assign(box.env, { TMUX_TMPDIR: box.root, SHELL: "/bin/sh", LANG: "C.UTF-8" });
    await using terminal = await Terminal.start(box);
    await using servers = new AsyncDisposableStack();
    await terminal.enter("unset TMUX TMUX_PANE");
    await body(box, terminal, (name) => userServer(box, servers, name));
  }, { ignore: ignore || !findProgram("tmux") });
}
