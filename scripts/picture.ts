// Makes docs/board.svg: the real board, in tmux, after some scripted events.
import {
  activityPath,
  EPISODE,
  keyOf,
  readEpisode,
} from "../lib/conversations/episodes/records.ts";
import { writeRecord } from "../lib/state/record.ts";
import { payloadOf } from "../lib/testing/mod.ts";
import { scratchInstall } from "./lib/install.ts";
import { Sandbox } from "./lib/sandbox.ts";
import { check, ROOT, runTask } from "./lib/task.ts";
import { until } from "./lib/wait.ts";

const [COLUMNS, ROWS] = [112, 11];
const [CELL, LINE, MARGIN] = [8.4, 20, 16];
const PLAIN = "#d8dee9";
const COLOURS: Record<string, string> = {
  2: "#8791a3",
  31: "#f28b82",
  32: "#9ece8a",
  33: "#f2cf73",
  36: "#7fd0e0",
};

const asks = {
  hook_event_name: "PermissionRequest",
  tool_name: "Bash",
  tool_input: { command: "npm run migrate" },
};
/** The agent, its project, its name, its title, how many minutes ago its last event came, and what that had. */
const JOBS: [string, string, string, string, number, object][] = [
  ["claude", "shop", "fix-auth", "Fix the token refresh", 4, asks],
  ["opencode", "api", "limits", "Add rate limits", 9, {
    event: "stop",
    problem: "429 Too Many Requests",
  }],
  ["gemini", "shop", "docs", "Rewrite the checkout guide", 2, { hook_event_name: "AfterAgent" }],
  ["codex", "api", "paging", "Page the orders endpoint", 6, {}],
  ["claude", "site", "dark-mode", "Add a dark theme", 12, {}],
];

/** By job: the file that it changes, how many lines it gives that, and whether it has committed them. */
const WORK: Record<string, [string, number, boolean]> = {
  "fix-auth": ["auth.ts", 42, false],
  docs: ["guide.md", 118, true],
  paging: ["orders.ts", 64, true],
  "dark-mode": ["theme.css", 27, false],
};

function linesOf(word: string, count: number): string {
  return Array.from({ length: count }, (_, i) => `${word} ${i}\n`).join("");
}

/** Makes the projects, and gives each job's workspace. */
async function makeWorkspaces(box: Sandbox): Promise<Map<string, string>> {
  const files = Object.values(WORK).map(([file, count]) => [file, linesOf("old", count >> 2)]);
  for (const project of new Set(JOBS.map(([, project]) => project))) {
    await box.initRepo(Object.fromEntries(files), `${box.home}/${project}`);
  }
  const paths = new Map<string, string>();
  for (const [, project, name] of JOBS) {
    const path = await box.ok(["workspace", "ensure", name], { cwd: `${box.home}/${project}` });
    paths.set(name, path);
    if (!WORK[name]) continue;
    const [file, count, isCommitted] = WORK[name];
    if (isCommitted) await box.commit(path, file, linesOf(name, count));
    else box.write(`${path}/${file}`, linesOf(name, count));
  }
  await box.commit(`${box.home}/api`, "orders.ts", linesOf("landed", 20));
  return paths;
}

async function play(box: Sandbox): Promise<void> {
  const paths = await makeWorkspaces(box);
  for (const [agent, , name, title, minutes, last] of JOBS) {
    const cwd = paths.get(name)!;
    const prompt = {
      ...payloadOf(agent, "prompt", { session: name, cwd }),
      session_title: title,
      title,
    };
    for (const input of [prompt, { ...prompt, ...last }]) {
      await box.ok(["hook", agent, "--pid", `${box.idleProcess().pid}`], { input });
    }
    await box.ok(["name", "bind", name, "--episode", name], { cwd });
    const path = activityPath(box.state, keyOf({ agent, providerSession: name }));
    const since = new Date(Date.now() - minutes * 60_000).toISOString();
    writeRecord(path, EPISODE, { ...readEpisode(path)!, since });
  }
}

/** Each word has its own place, so the columns hold in any font. */
function svgOf(screen: string): string {
  let colour = PLAIN;
  const escape = (text: string) => text.replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
  const lines = screen.trimEnd().split("\n").map((line, row) => {
    let column = 0;
    // deno-lint-ignore no-control-regex
    const spans = Array.from(line.matchAll(/\x1b\[([\d;]*)m| +|[^\x1b ]+/g), ([text, codes]) => {
      if (codes !== undefined) {
        colour = codes.split(";").map((code) => COLOURS[code]).findLast(Boolean) ??
          (codes === "49" ? colour : PLAIN);
        return "";
      }
      const x = (MARGIN + column * CELL).toFixed(1);
      column += text.length;
      return text.trim() && `<tspan x="${x}" fill="${colour}">${escape(text)}</tspan>`;
    });
    return `<text y="${MARGIN + (row + 0.75) * LINE}">${spans.join("")}</text>\n`;
  });
  const size = `width="${Math.ceil(COLUMNS * CELL + 2 * MARGIN)}" height="${
    ROWS * LINE + 2 * MARGIN
  }"`;
  const font =
    'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"';
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>\n<rect ${size} rx="8" fill="#1d222b"/>\n${
    lines.join("")
  }</svg>\n`;
}

await runTask(async () => {
  using cleat = await scratchInstall();
  await using box = new Sandbox(cleat.program);
  await play(box);
  const tmux = (...args: string[]) =>
    check(["tmux", "-u", "-f", "/dev/null", "-S", `${box.root}/tmux`, ...args], box.options());
  await tmux("new-session", "-d", "-x", `${COLUMNS}`, "-y", `${ROWS}`, "cleat ls --watch");
  try {
    await until("every job's branch", async () => {
      const text = await tmux("capture-pane", "-p");
      return JOBS.every(([, , name]) => text.includes(`cleat/${name} `));
    });
    Deno.writeTextFileSync(`${ROOT}/docs/board.svg`, svgOf(await tmux("capture-pane", "-p", "-e")));
  } finally {
    await tmux("kill-server");
  }
});
