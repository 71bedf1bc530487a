import { deepEqual, equal, ok } from "../support/assert.js";
import { exists } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { check } from "../../scripts/lib/task.ts";
import { posixTest, test } from "../support/box.js";
import { Terminal } from "../support/terminal.js";
import { sh } from "../support/workspace.js";

const NAME = "fix $(touch pwned)";
const bind = (box) => box.ok(["name", "bind", NAME, "--agent=claude", "--provider-session=s"]);

test("commands, flags, names, ids and workspaces are proposed", async (box) => {
  await box.initRepo();
  await bind(box);
  await box.claude("SessionStart", "s");
  await box.ok(["workspace", "ensure", "tree"]);
  const [{ id }] = await box.json(["ls"]);
  for (
    const [words, expected] of [
      [["wo"], ["workspace"]],
      [["ls", "--wa"], ["--watch"]],
      [["open", "x", "--agent", "co"], ["codex", "copilot"]],
      [["open", "x", "--agent=co"], ["--agent=codex", "--agent=copilot"]],
      [["install", "--scope", "="], ["user", "project"]],
      [["open", "--agent", "=", "codex", "--fork-from", "=", "f"], [NAME]],
      [["open", "x", "--say", "a", ":", "b", "--agent", "=", "ge"], ["gemini"]],
      [["open", "x", "--say", "=", "a", "=", "b", "--ag"], ["--agent"]],
      [["open", "x", "--say", "a", ":", "--ag"], ["--agent"]],
      [["fi"], ["find"]],
      [["ws", "merge", ""], ["tree"]],
      [["install", "--on", "b"], ["before-tool"]],
      [["show", ""], [NAME, "tree", id.slice(-5)]],
      [["workspace", "remove", ""], ["tree"]],
      [["workspace", "ensure", ""], ["tree"]],
      [["open", ""], [NAME, "tree", id.slice(-5)]],
    ]
  ) deepEqual((await box.ok(["completions", "bash", "--", ...words])).split("\n"), expected);
  equal(await box.ok(["completions", "zsh", "--", "go", "fix"], { cwd: box.home }), NAME);
});

posixTest("each flag that takes a branch proposes those that it accepts", async (box) => {
  const proposed = (...words) => box.ok(["completions", "zsh", "--", ...words]);
  equal(await proposed("open", "x", "--base", ""), "");
  await box.initRepo();
  await sh(
    box,
    box.project,
    `git tag v1; git update-ref refs/remotes/origin/feat/a HEAD; git update-ref refs/remotes/origin/main HEAD
    git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main`,
  );
  equal(await proposed("open", "x", "--base", ""), "main\norigin/feat/a\norigin/main\nv1");
  equal(await proposed("ws", "ensure", "x", "--branch", ""), "main\nfeat/a");
  equal(await proposed("ws", "merge", "x", "--into="), "--into=main");
});

for (
  const [shell, start, load] of [
    ["bash", "bash --norc", 'eval "$(cleat completions bash)"'],
    ["zsh", "zsh -f", 'eval "$(cleat completions zsh)"'],
  ]
) {
  posixTest(`Tab in ${shell} completes a name as text`, async (box) => {
    await bind(box);
    await using terminal = await Terminal.start(box);
    await terminal.enter(`exec ${start}`);
    await terminal.enter(`${load}; echo loaded-$?`);
    await terminal.waitFor(/loaded-0/);
    await terminal.keys("cleat name get fi", "Tab", "Enter");
    await terminal.waitFor(/token +s/);
    ok(!exists(`${box.project}/pwned`));
    await terminal.keys("cleat open x --agent=gem", "Tab");
    await terminal.waitFor(/x --agent=gemini/);
    box.write("notes.md", "");
    await terminal.keys(" --state-dir=not", "Tab");
    await terminal.waitFor(/--state-dir=notes\.md/);
  }, { ignore: !findProgram(shell) });
}

posixTest("fish completes a name as text, and else a path", async (box) => {
  await bind(box);
  box.write("file.md", "");
  equal(
    await check([
      "fish",
      "-N",
      "-c",
      "cleat completions fish | source; complete -C 'cleat open fi'; " +
      "complete -C 'cleat rules fi'; complete -C 'cleat once k --file=fi'",
    ], box.options()),
    `${NAME}\nfile.md\n--file=file.md\n`,
  );
}, { ignore: !findProgram("fish") });

posixTest(
  "the bash script completes a value after =, whether bash has split the word or not",
  async (box) => {
    const proposed = (words) =>
      check([
        "bash",
        "-c",
        `eval "$(cleat completions bash)"; COMP_WORDS=(cleat open x ${words})
      COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _cleat; echo "\${COMPREPLY[@]}"`,
      ], box.options());
    // The first is how macOS's bash 3.2 gives them.
    deepEqual([await proposed("--agent=gem"), await proposed("--agent = gem")], [
      "gemini\n",
      "gemini\n",
    ]);
  },
);
