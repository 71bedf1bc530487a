import { readText } from "../../lib/system/files.ts";
import { commandsIn } from "../../lib/system/shell.ts";
import { programCalled } from "../../lib/terminals/app.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest, test, until } from "../support/box.js";
import { fakeWezterm, RUNS_LAST, standIn } from "../support/terminal_apps.js";

const TTY = "/dev/ttys004";
const EVIL = `-a "b'; $(touch pwned) %PATH% \\(c)`;
const ITERM = "/Users/a b/Library/Application Support/iTerm2/iTermServer-3.5.0 /socket";
const TERMINAL = "/System/Applications/Utilities/Terminal.app/Contents/MacOS/Terminal";
const GHOSTTY = "/Applications/Ghostty.app/Contents/MacOS/ghostty";

/** Finds the pane of a process below `app`, and uses one of its abilities. A process, for its own PATH. */
const DRIVER = `
  import { paneOf } from ${JSON.stringify(import.meta.resolve("../../lib/terminals/find.ts"))};
  const { app, env, tty, verb, window } = JSON.parse(Deno.args[0]);
  const pane = await paneOf({
    tty,
    lineage: [3, 2],
    valuesOf: (name) => env[name] ? [env[name]] : [],
    ancestor: (command) => command.test(app) ? 2 : undefined,
  });
  const error = await pane?.[verb]?.(window).then(() => undefined, (error) => error.message);
  console.log(JSON.stringify({ ...pane, can: !!pane?.[verb], error }));`;

async function drive(box, app, verb, { env = {}, window } = {}) {
  const config = new URL("../../deno.json", import.meta.url).pathname;
  const given = JSON.stringify({ app, env, tty: TTY, verb, window });
  const { stdout, stderr } = await exec(
    [Deno.execPath(), "eval", "--no-check", "--config", config, DRIVER, given],
    { env: { ...Deno.env.toObject(), PATH: box.env.PATH } },
  );
  equal(stderr, "");
  return JSON.parse(stdout);
}

/** A window whose command writes down its folder and its argument. */
function windowIn(box, name) {
  const cwd = `${box.root}/${name} ${EVIL}`;
  Deno.mkdirSync(cwd);
  const command = ["/bin/sh", "-c", 'printf %s "$1" > got', "sh", EVIL];
  const hasRun = () => until("the command", () => readText(`${cwd}/got`) === EVIL);
  return [{ name: EVIL, cwd, command, scratch: `${box.root}/scratch${name}` }, hasRun];
}

test("an app is known by its program, and not by an argument that names it", () => {
  const app = programCalled(/wezterm-gui/);
  const lines = [
    "wezterm-gui start",
    '"C:\\Program Files\\WezTerm\\wezterm-gui.exe" start',
    "/bin/sh /opt/wezterm-gui",
    "vim src/wezterm-gui",
    "/opt/wezterm-gui/bin/other",
  ];
  deepEqual(lines.map((line) => app.test(line)), [true, true, false, false, false]);
});

posixTest("no app is asked about a process that has only inherited its variables", async (box) => {
  const calls = [standIn(box, "osascript", ""), fakeWezterm(box, TTY)];
  const env = {
    WEZTERM_PANE: "7",
    ITERM_SESSION_ID: "w0",
    WT_SESSION: "a",
    TERM_PROGRAM: "vscode",
  };
  deepEqual(await drive(box, "xterm", "focus", { env }), { can: false });
  deepEqual(calls.flatMap((each) => each()), []);
});

posixTest("WezTerm goes by the tty over a stale variable, and a missed jump fails", async (box) => {
  const env = { WEZTERM_PANE: "1" };
  const calls = fakeWezterm(box, TTY);
  equal((await drive(box, "wezterm-gui", "focus", { env })).error, undefined);
  deepEqual(calls()[1], ["cli", "--no-auto-start", "activate-pane", "--pane-id", "7"]);
  fakeWezterm(box, TTY, false);
  match((await drive(box, "wezterm-gui", "focus", { env })).error, /did not go to its pane 7/);
});

posixTest("each app runs a new tab's command in its folder, and text stays text", async (box) => {
  fakeWezterm(box, TTY);
  standIn(box, "open", RUNS_LAST);
  const scripts = standIn(box, "osascript", `${RUNS_LAST} echo done`);
  for (const [i, app] of ["wezterm-gui", ITERM, TERMINAL, GHOSTTY].entries()) {
    const [window, hasRun] = windowIn(box, i);
    equal((await drive(box, app, "open", { window })).error, undefined);
    await hasRun();
  }
  deepEqual(scripts().map(([, script]) => script.includes(box.root)), [false, false]);
  deepEqual([...Deno.readDirSync(box.root)].filter(({ name }) => name.endsWith(".command")), []);
});

posixTest("a refused Automation prompt names the tab and the setting", async (box) => {
  const refusal = "execution error: Not authorized to send Apple events to iTerm2. (-1743)";
  const calls = standIn(box, "osascript", `echo '${refusal}' >&2; exit 1`);
  const { error } = await drive(box, ITERM, "focus");
  match(error, /tab on \/dev\/ttys004 in iTerm2: .*Privacy & Security > Automation/);
  deepEqual(calls()[0].slice(2), ["--", TTY]);
});

posixTest("a terminal that cannot show a tab says why", async (box) => {
  const cases = [
    ["/usr/bin/ghostty", {}, /Only on macOS/],
    [GHOSTTY, { TERM_PROGRAM_VERSION: "1.3.1" }, /later than 1.3.1/],
    ["/usr/share/code/code --type=utility", { TERM_PROGRAM: "vscode" }, /VS Code/],
  ];
  for (const [app, env, why] of cases) {
    const { can, limit } = await drive(box, app, "focus", { env });
    equal(can, false);
    match(limit, why);
  }
});

posixTest("Windows Terminal gets no word that it would split or expand", async (box) => {
  const calls = standIn(box, "wt.exe", "");
  const [window] = windowIn(box, "wt");
  await drive(box, '"C:\\Program Files\\WindowsApps\\T\\WindowsTerminal.exe"', "open", { window });
  const [words] = calls();
  deepEqual(words.filter((word) => /[;%"]/.test(word)), []);
  const script = new TextDecoder("utf-16le").decode(Uint8Array.fromBase64(words.at(-1)));
  const [move, start] = commandsIn(script, "powershell");
  deepEqual([move.words.at(-1), start.words], [window.cwd, window.command]);
});

posixTest(
  "`open -d` from iTerm2 starts the job in a tab, with cleat's own permissions",
  async (box) => {
    box.useProcesses();
    const calls = standIn(box, "osascript", `${RUNS_LAST} echo done`);
    standIn(box, "claude", `printf %s "$CLEAT_TICKET" >> '${box.root}/started'`);
    const line = 'exec -a /Applications/iTerm.app/Contents/MacOS/iTerm2 bash -c "$0"';
    await exec(["bash", "-c", line, "cleat open -d --agent claude job; exit"], box.options());
    equal(calls().length, 1);
    await until("the agent", () => readText(`${box.root}/started`));
  },
);
