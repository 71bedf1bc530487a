import { exists, listDir } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { FarMachine, HAS_SSHD } from "../../scripts/lib/sshd.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { claudePayload, posixTest, until } from "../support/box.js";
import { fakeAgent } from "../support/fake_agent.js";
import { Terminal } from "../support/terminal.js";
import { fakeDesktop, startWatch } from "../support/watching.js";

const DIALOG = { tool_name: "Bash", tool_input: { command: "make deploy" } };
const HOSTILE = `it's "$(touch x)" \`id\` \\\\ !! %s; é\nline two`;

/** A test with a far machine, on which an agent works. */
function farTest(name, body, ignore = false) {
  posixTest(name, async (box) => {
    box.useProcesses();
    box.env.CLEAT_HOST_TIMEOUT = "60s";
    await using far = new FarMachine(box);
    await far.listen();
    const env = { CLAUDE_PID: `${far.idleProcess().pid}` };
    const send = (event, fields) =>
      far.run(["hook", "claude", "--messages"], {
        input: claudePayload(event, "s", { cwd: far.project, ...fields }),
        env,
      });
    await send("SessionStart");
    await send("UserPromptSubmit");
    await body(box, far, send);
  }, { ignore: ignore || !HAS_SSHD });
}

const hasEnded = async (pid) =>
  /^(Z|$)/.test((await exec(["ps", "-o", "stat=", "-p", `${pid}`])).stdout.trim());

posixTest("a host that could be an option or shell text is refused", async (box) => {
  box.write(`${box.root}/bin/ssh`, "#!/bin/sh\nexit 255\n", 0o755);
  for (const host of ["-v", "a b", "a;b"]) {
    equal((await box.error(["ls", `--host=${host}`])).code, "usage");
  }
});

farTest("one list has all machines, and what it prints is taken back", async (box, far, send) => {
  await box.claude("UserPromptSubmit", "here", {}, { CLAUDE_PID: `${box.idleProcess().pid}` });
  await send("PermissionRequest", DIALOG);
  await far.ok([
    "name",
    "bind",
    "a-name-that-is-too-long",
    "--agent=claude",
    "--provider-session=s",
  ]);
  const env = { CLEAT_HOSTS: " build ", COLUMNS: "80" };
  deepEqual((await box.json(["ls"], { env })).map(({ host, job }) => [host, job]), [
    ["build", "build:project/a-name-that-is-too-long"],
    [null, "project"],
  ]);
  equal(await box.ok(["ls", "--count"], { env }), "1 waiting, 1 working");
  const [cut] = (await box.ok(["ls"], { env })).match(/build:…\S+/);
  equal((await box.json(["show", cut])).host, "build");
  equal((await box.json(["go"], { env })).episode.host, "build");
  match((await box.error(["open", cut])).message, /means a job on build/);
  equal((await box.error(["last", "build:absent"])).code, "not_found");
  await box.ok(["name", "bind", "build:mine", "--agent=claude", "--provider-session=here"]);
  equal((await box.json(["show", "build:mine"])).host, null);
});

farTest("a host that cannot answer stays in view with the reason [long]", async (box, far) => {
  const env = { CLEAT_HOSTS: "locked stranger build" };
  const { code, stdout, stderr } = await box.run(["ls", "--json"], { env });
  deepEqual([code, JSON.parse(stdout).length], [2, 1]);
  match(stderr, /locked is not listed: .*types no password\n.*stranger .*Host key verification/);
  const count = (env) => box.ok(["ls", "--count", "--host", "build"], { env });
  far.setCleat("echo 0.2.0");
  match(await count(), /^build is not listed: its cleat 0.2.0 is older/);
  far.setCleat(`echo cleat-answers-1 1; echo '{"now":1,"episodes":[{"id":"-x"}]}'`);
  match(await count(), /cannot be read: "episodes.0.id"/);
  far.remove(far.cleat);
  match(await box.ok(["ls", "--host", "build"]), /build is not listed: it has no cleat/);
  far.setCleat("exec cat >/dev/null");
  match(await count({ CLEAT_HOST_TIMEOUT: "0.5s" }), /no answer within 0.5 s/);
});

farTest("far ages follow this clock, and far text cannot act on the terminal", async (box, far) => {
  const [episode] = await far.json(["ls"]);
  const now = Date.parse(episode.since) + 3 * 3_600_000 + 60_000;
  const report = JSON.stringify({ now, episodes: [{ ...episode, summary: "a\x1b[2Jb" }] });
  far.setCleat(`echo cleat-answers-1 ${now}; printf '%s\\n' '${report}'`);
  match(await box.ok(["ls", "--host", "build"]), /working +3h.*a\ufffd\[2Jb/);
  far.setCleat(
    `echo cleat-answers-1 1; printf 'cleat-answers-1 \\n\\033e\\n' >&2; printf '\\033o\\n'; exit 7`,
  );
  deepEqual(await box.run(["last", "build:x"]), {
    code: 7,
    stdout: "\ufffdo\n",
    stderr: "\ufffde\n",
  });
});

farTest("a message stays text through each noisy far shell [long]", async (box, far, send) => {
  for (const shell of ["sh", "bash", "zsh", "fish", "csh"].filter(findProgram)) {
    far.setShell(findProgram(shell), "printf Welcome; printf noise >&2");
    const told = await box.run(["tell", "build:project", `1 ${HOSTILE}`]);
    deepEqual([told.code, told.stderr], [0, ""], shell);
    match(told.stdout, /^Queued/);
    await box.ok(["tell", "build:project", "-"], { input: `2 ${HOSTILE}` });
    const { stdout } = await send("PostToolUse", { tool_name: "Read" });
    const mail = JSON.parse(stdout).hookSpecificOutput.additionalContext;
    ok(mail.includes(`1 ${HOSTILE}`) && mail.includes(`2 ${HOSTILE}`), mail);
  }
});

farTest("a far job is diffed, checked and merged over there [long]", async (box, far) => {
  await far.initRepo();
  far.write(`${far.home}/.gitconfig`, "[user]\nname = dev\nemail = dev@example.invalid\n");
  const { path } = await far.json(["workspace", "ensure", "fix"]);
  far.write(`${path}/new.txt`, "a\r\n\x1bb\n");
  const job = `build:${path}`;
  equal(await box.ok(["diff", job]), await far.ok(["diff", "fix"]));
  const merge = ["merge", job, "--commit", HOSTILE, "--"];
  equal((await box.error([...merge, "false"])).code, "check_failed");
  await box.ok([...merge, "test", "-f", "new.txt"]);
  equal(await far.git(["log", "-1", "--format=%B", "main"]), HOSTILE);
});

farTest("a far command ends when the near one is killed [long]", async (box, far) => {
  far.setCleat(`touch started; exec '${far.program}' "$@"`);
  const waiting = box.own(box.spawn(["wait", "build:project"]));
  await until("the far wait", () => exists(`${far.home}/started`));
  waiting.kill("SIGKILL");
  await until("its end", () => hasEnded(far.session.command));
});

farTest("a shared connection that hangs is not used again [long]", async (box) => {
  const count = (env) => box.ok(["ls", "--count", "--host", "build"], { env });
  await count();
  const socket = `${box.state}/ssh/${listDir(`${box.state}/ssh`)[0]}`;
  const { stderr } = await exec(["ssh", "-F", "/dev/null", "-S", socket, "-O", "check", "build"]);
  const pid = Number(stderr.match(/pid=(\d+)/)[1]);
  Deno.kill(pid, "SIGSTOP");
  try {
    match(await count({ CLEAT_HOST_TIMEOUT: "0.5s" }), /no answer/);
    ok(!exists(socket));
    equal(await count(), "1 working");
  } finally {
    Deno.kill(pid, "SIGKILL");
  }
});

farTest("wait and stop mix machines [long]", async (box, _far, send) => {
  const env = { CLAUDE_PID: `${box.idleProcess().pid}` };
  for (const event of ["UserPromptSubmit", "Stop"]) await box.claude(event, "here", {}, env);
  const jobs = ["build:project", "project"];
  const hosts = async (...flags) =>
    (await box.json(["wait", ...jobs, ...flags])).map((e) => e.host);
  deepEqual(await hosts("--any"), [null]);
  equal((await box.error(["wait", ...jobs, "--timeout", "0.1s"])).code, "timeout");
  await send("Stop");
  deepEqual(await hosts(), ["build", null]);
  for (const { pid } of await box.json(["ls", "--host", "build"])) {
    Deno.kill(pid, "SIGKILL");
    await until("the agent's end", () => hasEnded(pid));
  }
  deepEqual((await box.json(["stop", ...jobs])).map(({ episode }) => episode.host), [
    "build",
    null,
  ]);
});

farTest(
  "watch tells a dialog from during a cut, and leaves nothing [long]",
  async (box, far, send) => {
    const notices = fakeDesktop(box);
    const env = { DISPLAY: ":99" };
    const seen = await startWatch(box, ["--json", "--notify", "--host", "build"], { env });
    await until("the connection", () => seen.errors.includes("Connected to build"));
    const first = far.session;
    far.setShell("/bin/false");
    Deno.kill(first.connection, "SIGKILL");
    await until("the far watch to end", () => hasEnded(first.command));
    await until("the reason", () => seen.errors.includes("build is not listed"));
    await send("PermissionRequest", DIALOG);
    far.setShell("/bin/sh");
    await until("the dialog", () => seen.lines.length > 1);
    const [missed, { from, episode }] = seen.lines.map((line) => JSON.parse(line));
    deepEqual([missed.host, from, episode.state], ["build", "working", "waiting"]);
    if (Deno.build.os === "linux") {
      await until(
        "the notice",
        () => notices().some(([title]) => /^build: .*needs you/.test(title)),
      );
    }
    const last = far.session;
    seen.child.kill("SIGKILL");
    await until("the end", async () => await hasEnded(last.command) && hasEnded(last.connection));
  },
);

farTest("the board's keys work on a far row, and Enter attaches [long]", async (box, far, send) => {
  await send("SessionEnd");
  await far.initRepo();
  far.provideProgram = () => {};
  fakeAgent(far);
  far.env.SCRIPT = `ev() { printf '{"hook_event_name":"%s","session_id":"t","cwd":"%s"}' $1 "$PWD" |
    cleat hook claude --messages; }; talk; echo work > new.txt; echo the-far-screen; wait_here`;
  await using there = await Terminal.start(far);
  await there.enter("cleat open fix -w --agent claude");
  await there.waitFor(/the-far-screen/);
  await using here = await Terminal.start(box);
  await here.enter("cleat ls --watch --host build --host locked");
  await here.waitFor(/working .*build:project\/fix[^]*locked is not listed: .*password/);
  await here.keys("d");
  await here.waitFor(/\+work/);
  await here.keys("q", "m", "h", "i", "Enter");
  await here.waitFor(/Queued for claude in build:project\/fix/);
  await here.keys("Enter");
  await here.waitFor(/the-far-screen/);
  await here.keys("C-b", "d");
  await here.waitFor(/Enter goes there/);
  await here.keys("s", "y");
  await here.waitFor(/Stopped claude in build:project\/fix/);
}, !findProgram("tmux"));
