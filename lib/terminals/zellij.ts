// zellij. Release 0.43 acts only on the pane that has the focus, and cannot focus a pane by its id.
import { unlessBug } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { sleep } from "../system/time.ts";
import { clientsOf } from "./clients.ts";
import { control, noAnswer, terminalFailure, TIMEOUT_MS, titleOf, withScratch } from "./control.ts";
import type { NewWindow, Occupant, OpenedWindow, Pane, Terminal } from "./terminal.ts";

const SERVER = /^(.*\/)?zellij --server /;
const CLIENT = /^(\S*\/)?zellij(?!.* (action|run) )( |$)/;
const CHECK_MS = 50;
const TRIES = 5;
const NO_SESSION = /There is no active session|Session '.*' not found/;

/** While a tab opens or closes, zellij can overlook a session that runs. It has then sent nothing. */
async function action(session: string, ...args: string[]): Promise<string> {
  for (let tries = 1;; tries++) {
    try {
      return await control(["zellij", `--session=${session}`, "action", ...args]);
    } catch (error) {
      if (tries === TRIES || !NO_SESSION.test(String(error))) throw error;
      await sleep(CHECK_MS);
    }
  }
}

/** A busy zellij gives up on a question after a second, and exits 0 with no answer. */
async function ask(session: string, question: string, answer: RegExp): Promise<string> {
  for (const deadline = performance.now() + TIMEOUT_MS;; await sleep(CHECK_MS)) {
    const text = await action(session, question);
    if (answer.test(text)) return text;
    if (performance.now() > deadline) throw terminalFailure(`zellij does not answer ${question}`);
  }
}

/** The pane that each client has the focus in. */
async function focusedPanes(session: string): Promise<string[]> {
  const text = await ask(session, "list-clients", /^CLIENT_ID/m);
  return [...text.matchAll(/^\d+ +(\S+)/gm)].map(([, pane]) => pane);
}

async function isShown(session: string, id: string): Promise<boolean> {
  return (await focusedPanes(session)).includes(`terminal_${id}`);
}

/** The number of tabs, the position of the one that is shown, and the layout of a new one. */
async function tabsOf(session: string) {
  const layout = await ask(session, "dump-layout", /^ {4}tab name=/m);
  const tabs = layout.match(/^ {4}tab name=.*/gm) ?? [];
  return {
    count: tabs.length,
    shown: tabs.findIndex((line) => /" [^"]*focus=true[^"]*$/.test(line)) + 1,
    template: layout.match(/^ {4}new_tab_template \{\n([^]*?)^ {4}\}/m)?.[1] ?? "",
  };
}

/** The command returns before the tab has changed. A tab may also have closed meanwhile. */
async function goToTab(session: string, position: number): Promise<void> {
  if (!position) return;
  for (const deadline = performance.now() + TIMEOUT_MS; performance.now() < deadline;) {
    await action(session, "go-to-tab", String(position));
    const { count, shown } = await tabsOf(session);
    if (shown === position || count < position || !shown) return;
  }
}

/** Looks for the pane in each tab, since a tab's name may be changed or shared. */
async function focus(session: string, id: string): Promise<void> {
  const focused = await focusedPanes(session);
  // With no client there is no focus to move.
  if (!focused.length || focused.includes(`terminal_${id}`)) return;
  const { count, shown } = await tabsOf(session);
  // Only later releases have this.
  await action(session, "focus-pane-id", id).catch(noAnswer);
  // A job's tab is most often among the last.
  for (let position = count; !await isShown(session, id); position--) {
    if (!position) {
      await goToTab(session, shown);
      throw terminalFailure(
        `The agent is in the pane ${id} of the zellij session ${session}, behind another pane of ` +
          "its tab. Give it a tab of its own, or use a zellij that has `action focus-pane-id`",
      );
    }
    await goToTab(session, position);
  }
}

/** A string in KDL, the language of layouts. */
function kdl(text: string): string {
  // deno-lint-ignore no-control-regex
  return `"${text.replace(/["\\\x00-\x1f]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`)}"`;
}

async function open(
  session: string,
  { name, cwd, command, isFocused, scratch }: NewWindow,
): Promise<OpenedWindow> {
  const title = titleOf(name);
  const { count, shown, template } = await tabsOf(session);
  // zellij would expand the variables in a pane's `cwd` and `command`.
  const args = ["-c", 'cd "$1" && shift && exec "$@"', "sh", cwd, ...command].map(kdl).join(" ");
  const pane = `pane name=${kdl(title)} command="/bin/sh" close_on_exit=true { args ${args}; }`;
  // The template has the user's bars. One with more panes than a plain shell is not for a job.
  const isPlain = template.match(/^ *pane$/gm)?.length === 1 && !/\bcommand=/.test(template);
  const layout = isPlain ? template.replace(/^ *pane$/m, () => pane) : pane;
  await withScratch(scratch, async () => {
    Deno.writeTextFileSync(scratch, `layout {\n${layout}\n}\n`, { mode: 0o600 });
    await action(session, "new-tab", `--name=${title}`, `--layout=${scratch}`);
  });
  if (!isFocused) {
    // The tab takes the focus when it comes, which is after the command has returned.
    const deadline = performance.now() + TIMEOUT_MS;
    while ((await tabsOf(session)).count <= count && performance.now() < deadline) {
      await sleep(CHECK_MS);
    }
    await goToTab(session, shown);
  }
  return { name: title, attach: null };
}

/** Only the pane with the focus can be read, so this goes there and back. */
function text(session: string, id: string, scratch: string): Promise<string> {
  return withScratch(scratch, async () => {
    let [home, printed] = [0, ""];
    // The first dump of a tab that was hidden can be empty.
    for (let tries = 0; tries < TRIES && !printed.trim(); tries++) {
      const { shown } = await tabsOf(session);
      if (!await isShown(session, id)) home = shown;
      await focus(session, id);
      await action(session, "dump-screen", "--full", scratch);
      await sleep(CHECK_MS);
      // The command that opened the tab, or the user, may have moved on to another pane meanwhile.
      if (await isShown(session, id)) printed = readText(scratch) ?? "";
    }
    await goToTab(session, home);
    return printed;
  });
}

async function find({ valuesOf, ancestor }: Occupant): Promise<Pane | undefined> {
  const [[session], [id]] = [valuesOf("ZELLIJ_SESSION_NAME"), valuesOf("ZELLIJ_PANE_ID")];
  const pid = ancestor(SERVER);
  if (!pid || !session || !/^\d+$/.test(id ?? "")) return undefined;
  const pane = { terminal: "zellij", label: `${session}:${id}`, pid };
  const focused = await focusedPanes(session).catch(unlessBug);
  if (!focused) {
    return { ...pane, limit: `zellij does not answer for ${session}, which may have been renamed` };
  }
  return {
    ...pane,
    focus: () => focus(session, id),
    text: (scratch) => text(session, id, scratch),
    ...focused.length
      ? { open: (window: NewWindow) => open(session, window) }
      : { limit: "zellij opens no tab in a session that nobody is attached to" },
    server: {
      id: String(pid),
      clients: () =>
        Promise.resolve(clientsOf({ pid, names: [session], server: SERVER, client: CLIENT })),
      attach: ["zellij", "attach", "--", session],
    },
  };
}

export const zellijTerminal: Terminal = {
  name: "zellij",
  variables: ["ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME"],
  find,
};
