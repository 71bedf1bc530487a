// The real compile step. Its runtime is a download, so another program stands in for that. The result
// cannot run, but what is baked into it can be read back.
import { listDir, readText } from "../../lib/system/files.ts";
import { commandsIn, findProgram } from "../../lib/system/shell.ts";
import { installInto } from "../../scripts/lib/install.ts";
import { check, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, doesNotMatch, equal, ok } from "../support/assert.js";
import { posixTest } from "../support/box.js";

const linux = { ignore: Deno.build.os !== "linux" };

/** The JSON that begins with `start`. Deno puts its length in front, in eight bytes. */
function jsonAt(bytes, start) {
  const at = new TextDecoder("latin1").decode(bytes).indexOf(start);
  const length = new DataView(bytes.buffer).getUint32(at - 8, true);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(at, at + length)));
}

async function compile(box, ...args) {
  const DENORT_BIN = `${box.root}/runtime`;
  Deno.copyFileSync(findProgram("true"), DENORT_BIN);
  const command = [Deno.execPath(), "task", "-q", "compile", "--out", `${box.root}/out`, ...args];
  const bytes = Deno.readFileSync(
    (await check(command, { cwd: ROOT, env: { DENORT_BIN } })).trim(),
  );
  const baked = jsonAt(bytes, '{"argv":');
  // Every Deno may import from its own list of hosts.
  const { prompt, allow_import: _, ...permissions } = baked.permissions;
  const flags = Object.entries(permissions).filter(([, values]) => values).map(([name, values]) =>
    `--${name.replace("_", "-")}${values.length ? `=${values}` : ""}`
  );
  return {
    ...baked,
    text: new TextDecoder().decode(bytes),
    flags: [...flags, ...prompt ? [] : ["--no-prompt"]].sort(),
    files: jsonAt(bytes, '[{"File":').map(({ File }) => File.n).sort(),
  };
}

posixTest(
  "a binary has the permissions, flags and files of the installed program [long]",
  async (box) => {
    const launcher = readText(await installInto(`${box.root}/installed`));
    const [{ words }] = commandsIn(launcher.match(/^exec (.*)/m)[1]);
    const [, build, entry] = words.at(-2).match(/(.*)\/(.*)/);
    const binary = await compile(box);
    deepEqual(binary.flags, words.filter((word) => /^--(allow|deny|no-prompt)/.test(word)).sort());
    const v8 = words.find((word) => word.startsWith("--v8-flags=")).slice(11).split(",");
    deepEqual(binary.v8_flags.slice(-v8.length), v8);
    doesNotMatch(binary.v8_flags.join(), /jitless/);
    deepEqual([binary.entrypoint_key, binary.files], [entry, listDir(build, ".js").sort()]);
    for (const file of binary.files) ok(binary.text.includes(readText(`${build}/${file}`)), file);
  },
  linux,
);

posixTest(
  "a binary for one state dir has no other right, and knows that dir [long]",
  async (box) => {
    const { flags, preload_modules, text } = await compile(box, "--state-dir", "/var/my state");
    deepEqual(flags, [
      "--allow-env",
      "--allow-read=/var/my state",
      "--allow-write=/var/my state",
      "--no-prompt",
    ]);
    equal(preload_modules.length, 1);
    ok(text.includes('Deno.env.set("CLEAT_STATE_DIR", "/var/my state")'));
  },
  linux,
);
