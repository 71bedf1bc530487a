import { readToolCall } from "../../lib/agents/common/tools.ts";
import { deepEqual, equal } from "../support/assert.js";

const TOOLS = { sh: ["shell", "command"], patch: ["patch", "text"], edit: ["edit", "path"] };
const env = () => "/home";
const read = (name, input, outcome = "done", cwd = "/p") =>
  readToolCall(TOOLS, { name, input, outcome }, { cwd, env });
const test = (name, body) => Deno.test(name, { ignore: Deno.build.os === "windows" }, body);

test("a shell command's paths are the files that it plainly prints", () => {
  for (
    const [command, paths] of [
      ["cat a 'b c' d\\ e", ["/p/a", "/p/b c", "/p/d e"]],
      ["sed -n '1,20p' src/a.ts", ["/p/src/a.ts"]],
      ["sed -n -e 1p a", ["/p/a"]],
      ["head -n 5 a | tail -2", ["/p/a"]],
      ["awk -F , '{print $1}' a.csv", ["/p/a.csv"]],
      ["nl -ba a 2>/dev/null", ["/p/a"]],
      ["cd sub && cat ../a /etc/b", ["/p/a", "/etc/b"]],
      [`bash -lc "cd x; cat y"`, ["/p/x/y"]],
      ["cat ~/a $HOME/b", ["/home/a", "/home/b"]],
      ["cat a # and b", ["/p/a"]],
      ["cat $DIR/a *.md; cd $X; cat b /c", ["/c"]],
      ["cd - && cat a", []],
      ["cat a > b; sed -i s/x/y/ c; sed -Ei s/x/y/ d; git add e", []],
      ["tee a <<'EOF'\ncat b\nEOF\ncat c", ["/p/c"]],
    ]
  ) deepEqual(read("sh", { command }).tool.paths, paths, command);
});

test("a patch names its files, whatever its line ends and its content", () => {
  const text = [
    "*** Begin Patch",
    "*** Update File: a b.txt",
    "*** Move to: /abs/c",
    "+*** Add File: no",
    " x\u2028*** Add File: no",
    "*** Delete File: ../d",
    "*** End Patch",
  ].join("\r\n");
  for (const call of [read("patch", { text }), read("patch", text), read("edit", text)]) {
    deepEqual([call.tool.kind, call.tool.paths], ["edit", ["/p/a b.txt", "/abs/c", "/d"]]);
  }
});

test("a relative path with no directory to start from is left out", () => {
  deepEqual(read("edit", { path: "a" }, "done", "").tool.paths, []);
});

test("only a finished read of SKILL.md loads the skill, through a variable too", () => {
  const input = { command: "cat $SKILLS/pdf/SKILL.md" };
  deepEqual(["pending", "failed", "done"].map((outcome) => read("sh", input, outcome).skills), [
    [],
    [],
    ["pdf"],
  ]);
  deepEqual(read("edit", { path: "s/pdf/SKILL.md" }).skills, []);
});

test("a call names at most 1,000 files", () => {
  const text = Array.from({ length: 5000 }, (_, i) => `*** Add File: ${i}`).join("\n");
  equal(read("patch", text).tool.paths.length, 1000);
});
