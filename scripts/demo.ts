import type { Episode } from "../mod.ts";
import { scratchInstall } from "./lib/install.ts";
import { recording } from "./lib/payloads.ts";
import { Sandbox } from "./lib/sandbox.ts";
import { kill, runTask } from "./lib/task.ts";

function say(text: string): void {
  console.log(`\n%c# ${text}`, "color: cyan");
}

/** Runs a command as the viewer would, and shows what it prints. */
async function show(box: Sandbox, line: string): Promise<void> {
  console.log(`%c$ cleat ${line}`, "font-weight: bold");
  const { stdout, stderr } = await box.run(line.split(" "), { env: { COLUMNS: "100" } });
  console.log((stdout + stderr).trimEnd().replaceAll(box.home, "~"));
}

/** A real client's hook payloads, moved into the sandbox. */
function payloads(box: Sandbox, name: string): string[] {
  return recording(name).map((line) => JSON.stringify(line).replaceAll("/home/dev", box.home));
}

async function play(
  box: Sandbox,
  name: string,
  from: number,
  to?: number,
  pid = Deno.pid,
): Promise<void> {
  for (const input of payloads(box, name).slice(from, to)) {
    await box.ok(["hook", name.split("/")[0], "--pid", String(pid)], { input });
  }
}

async function episodes(box: Sandbox): Promise<void> {
  const doomed = box.idleProcess();
  say("Agents are at work. Their hooks tell cleat, and one screen shows who needs you.");
  await play(box, "claude/named", 0, 3);
  await play(box, "claude/headless-sigkill", 0, 2, doomed.pid);
  await play(box, "claude/permission", 0, 4);
  await play(box, "codex/permission-and-interrupt", 0, 4);
  await play(box, "gemini/headless-basic", 0, 2);
  await show(box, "ls");
  await show(box, "ls --count");

  say("You answer a permission, and that session finishes. Another is killed without a word.");
  await play(box, "claude/permission", 4);
  await kill(doomed);
  await show(box, "ls");
  await show(box, "log");
}

async function names(box: Sandbox): Promise<void> {
  say(
    "Name the lost conversation. `cleat open fix-auth` now goes back to it, whichever agent it was.",
  );
  const [lost] = await box.json<Episode[]>(["resume"]);
  await show(box, `name bind fix-auth --episode ${lost.id}`);
  await show(box, "resume");
  await show(box, "resume --all --print");
}

async function ledger(box: Sandbox): Promise<void> {
  say("One line of hook config gives the model your style guide once per context window:");
  console.log("%ccleat once style --file STYLE.md", "font-weight: bold");
  box.write("STYLE.md", "Use tabs, and keep functions short.\n");
  for (const input of payloads(box, "claude/compact-auto")) {
    const { hook_event_name: event, source } = JSON.parse(input);
    const reply = await box.ok(["once", "style", "--file", "STYLE.md"], { input });
    if (!/^(SessionStart|UserPromptSubmit|PostToolUse)$/.test(event)) continue;
    const sent = reply && JSON.parse(reply).hookSpecificOutput.additionalContext;
    console.log(
      `  ${event}${source ? `(${source})` : ""}`.padEnd(26) + (sent ? `sends "${sent}"` : "silent"),
    );
  }
}

async function workspaces(box: Sandbox): Promise<void> {
  say("Give a job its own worktree. Removing it saves what was not committed.");
  await show(box, "workspace ensure fix-auth");
  box.write(`${box.project}.cleat/cleat/fix-auth/notes.txt`, "Half done\n");
  for (const line of ["remove fix-auth", "ensure fix-auth --restore", "list"]) {
    await show(box, `workspace ${line}`);
  }
}

await runTask(async () => {
  using cleat = await scratchInstall();
  await using box = new Sandbox(cleat.program);
  console.log(
    "Recorded conversations, replayed through real cleat processes in a temporary folder.",
  );
  await box.initRepo();
  for (const scene of [episodes, names, ledger, workspaces]) await scene(box);
  say("To try it on your own agents: deno task setup, then cleat install.");
});
