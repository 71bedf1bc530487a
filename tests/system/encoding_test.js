// Windows PowerShell's `>` writes UTF-16, and its `-Encoding utf8` puts a byte-order mark first.
import { Buffer } from "node:buffer";
import { readText } from "../../lib/system/files.ts";
import { equal, match } from "../support/assert.js";
import { claudePayload, test } from "../support/box.js";
import { ensure } from "../support/workspace.js";

function writeAs(box, encoding, path, text) {
  Deno.writeFileSync(box.write(path, ""), Buffer.from(`\ufeff${text}\r\n`, encoding));
}

for (const encoding of ["utf16le", "utf8"]) {
  test(`a .worktreeinclude in PowerShell's ${encoding} is read`, async (box) => {
    await box.initRepo({ ".gitignore": ".env\n" });
    box.write(".env", "KEY=1");
    writeAs(box, encoding, ".worktreeinclude", ".env");
    equal(readText(`${(await ensure(box, "x")).path}/.env`), "KEY=1");
  });
}

test("settings in UTF-16 are refused by their name and the cause", async (box) => {
  writeAs(box, "utf16le", `${box.home}/.gemini/settings.json`, "{}");
  const { stdout, stderr } = await box.run(["install", "gemini"]);
  match(stdout + stderr, /\.gemini\/settings\.json: .*UTF-16.*Save it as UTF-8/);
});

test("a text to which PowerShell has added UTF-16 is refused by its name", async (box) => {
  box.write("notes.md", `UTF-8\n${[..."added"].join("\0")}\0`);
  const input = claudePayload("UserPromptSubmit", "s", { cwd: box.project });
  equal((await box.run(["once", "k", "--file=notes.md"], { input })).stdout, "");
  match(box.log, /notes\.md: .*UTF-16/);
});
