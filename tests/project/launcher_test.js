// What `deno run` needs in order to start, and a compiled binary does not.
import { readText } from "../../lib/system/files.ts";
import { installInto, packageLauncher } from "../../scripts/lib/install.ts";
import { exec } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";

posixTest("the launcher [long]", async (box, t) => {
  const program = await installInto(`${box.root}/installed`);
  const sh = async (script, env) => {
    const { stdout, stderr } = await exec(
      ["sh", "-c", script, program],
      box.options({ env, cwd: box.home }),
    );
    return stdout + stderr;
  };
  const inGone = (line, again = ":") =>
    sh(`mkdir -p gone; cd gone; rmdir ~/gone; ${again}; "$0" ${line}`);

  await t.step("starts one program for every command", () => {
    for (const text of [readText(program), packageLauncher()]) {
      equal(text.match(/\bexec /g).length, 1);
      doesNotMatch(text, /\bcase\b|(^|\s)read\s|</);
    }
  });

  await t.step("lets a hook record from a deleted folder", async () => {
    await inGone("hook claude --provider-session s");
    match(await inGone("ls"), /idle +\w+ +claude/);
  });

  await t.step("lets a command that needs the folder say that it was deleted", async () => {
    const lines = [
      "open x --agent claude",
      "workspace ensure x",
      "name list",
      "install claude --scope project",
      "episode start",
    ];
    for (const line of lines) {
      match(await inGone(line), /folder that this shell is in has been deleted/);
    }
    match(await inGone("name list", "mkdir ~/gone"), /has been deleted/);
  });

  await t.step("keeps NODE_OPTIONS from Deno, and cleat gives it back", async () => {
    const line = `echo '{"event":"prompt","providerSession":"b"}' |
      "$0" once k --agent builder -- sh -c 'echo "$NODE_OPTIONS"'`;
    const reply = JSON.parse(await sh(line, { NODE_OPTIONS: "-r absent" }));
    deepEqual(reply, { context: "-r absent" });
  });
});
