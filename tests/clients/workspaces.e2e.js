import { exists, readText } from "../../lib/system/files.ts";
import { deepEqual, equal, ok } from "../support/assert.js";
import { ensure } from "../support/workspace.js";
import { clientTest } from "./rig.js";

clientTest(
  "claude",
  "--worktree runs in cleat's worktree, with .env",
  async ({ box, model, say }) => {
    await box.commit(box.project, ".gitignore", ".env");
    box.write(".worktreeinclude", ".env");
    box.write(".env", "KEY=from-main");
    await box.ok(["install", "claude", "--worktrees"]);
    model.script.push({ tool: "Bash", input: { command: 'echo "$PWD holds $(cat .env)"' } });
    await say("hello", undefined, ["--worktree", "feat/login"]);
    const path = `${box.project}.cleat/cleat/feat+login`;
    equal(model.copies(`${path} holds KEY=from-main`), 1);
    deepEqual((await box.json(["workspace", "list"])).map((w) => w.name), [null, "feat+login"]);
  },
);

clientTest(
  "claude",
  "a worktree that the model discards is removed, and its work is saved",
  async ({ box, model, say }) => {
    await box.ok(["install", "claude", "--worktrees"]);
    model.script.push(
      { tool: "EnterWorktree", input: { name: "try" } },
      { tool: "Bash", input: { command: "echo work > new.txt" } },
      { tool: "ExitWorktree", input: { action: "remove", discard_changes: true } },
    );
    await say("hello", undefined, [
      "--permission-mode",
      "acceptEdits",
      "--allowedTools",
      "EnterWorktree,ExitWorktree",
    ]);
    ok(!exists(`${box.project}.cleat/cleat/try`));
    equal(readText(`${(await ensure(box, "try", "--restore")).path}/new.txt`), "work\n");
  },
);

clientTest("claude", "open --workspace goes on after a removal", async ({ box, model, open }) => {
  model.script.push({ tool: "Bash", input: { command: 'echo "inside $PWD"' } });
  for (const prompt of ["first-question", "second-question"]) {
    const { code, stderr } = await open("fix-auth", prompt, "--workspace");
    equal(code, 0, stderr);
    equal((await box.json(["workspace", "remove", "fix-auth"])).removed, true);
  }
  const said = ["second-question", `inside ${box.project}.cleat/cleat/fix-auth`];
  deepEqual(said.map((text) => model.copies(text)), [1, 1]);
});
