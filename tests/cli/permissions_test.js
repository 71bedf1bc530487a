import { deepEqual, equal } from "../support/assert.js";
import { listDir, readText, remove } from "../../lib/system/files.ts";
import { realPath } from "../../lib/system/path.ts";
import { installInto } from "../../scripts/lib/install.ts";
import { exec, ROOT } from "../../scripts/lib/task.ts";
import { claudePayload, SILENT, test } from "../support/box.js";
import { runSource } from "../support/source.js";

const input = claudePayload("SessionStart", "s");

let instrumented;

/** Installs cleat as `setup` does, and has each of its scripts load rights.js first. */
async function installWithProbe() {
  const root = realPath(Deno.makeTempDirSync({ prefix: "cleat-" }));
  addEventListener("unload", () => remove(root, { recursive: true }));
  const program = await installInto(root);
  const build = `${root}/lib/cleat/${listDir(`${root}/lib/cleat`)[0]}`;
  const rights = `import "${new URL("../support/rights.js", import.meta.url)}";\n`;
  for (const file of listDir(build, ".js")) {
    Deno.writeTextFileSync(`${build}/${file}`, rights + readText(`${build}/${file}`));
  }
  return program;
}

/** Runs the installed program, and returns the rights that it had. */
async function probe(box, args, payload = input, more = {}) {
  const env = { ...more, PROBE_FILE: box.write(`${box.root}/outside`, "secret") };
  const command = [await (instrumented ??= installWithProbe()), ...args];
  return JSON.parse((await exec(command, box.options({ input: payload, env }))).stderr);
}

test("a hook can reach no file outside the state dir when it reads stdin", async (box) => {
  deepEqual(await probe(box, ["hook", "claude"]), {
    atStart: ["read", "write", "run"],
    // Only the payload tells whether it needs `cat` to learn the boot.
    atStdin: ["run"],
    atEnd: [],
  });
  equal((await box.json(["ls"])).length, 1);
});

test("the installed hook is refused everything outside the state dir", async (box) => {
  const env = { PROBE_PROJECT_FILE: `${box.root}/outside` };
  for (
    const args of [["hook", "claude"], ["hook", "claude", "--rules"], ["once", "k", "--text=t"]]
  ) {
    deepEqual((await probe(box, args, input, env)).atEnd, [], args.join(" "));
  }
  equal((await box.json(["ls"])).length, 1);
});

test("with --rules a hook also reads the project, and has no other right", async (box) => {
  await box.initRepo();
  const env = { PROBE_PROJECT_FILE: `${box.project}/a.txt` };
  const rights = async (flag, cwd) => {
    const payload = claudePayload("PostToolUse", "s", {
      cwd,
      tool_name: "Write",
      tool_input: { file_path: `${box.root}/outside` },
    });
    const { atStdin, atEnd } = await probe(box, ["hook", "claude", flag], payload, env);
    deepEqual(atStdin, ["run"]);
    return atEnd;
  };
  deepEqual(await rights("--rules", box.project), ["readProject"]);
  deepEqual(await rights("--rules", box.root), []);
  deepEqual(await rights("--collisions", box.project), []);
});

test("once keeps no more than a hook, and a wrapper only the right to run", async (box) => {
  box.write("STYLE.md", "x");
  const rights = async (...args) => {
    const { atStdin, atEnd } = await probe(box, args);
    return [atStdin, atEnd];
  };
  deepEqual(await rights("once", "k", "--file", "STYLE.md"), [["run"], []]);
  for (const command of [["once", "j"], ["offer"]]) {
    deepEqual(await rights(...command, "--", "git", "--version"), [["run"], ["run"]]);
  }
});

test("commands that only read cannot write outside the state dir", async (box) => {
  deepEqual((await probe(box, ["ls"])).atEnd, ["read", "run", "regain"]);
  deepEqual((await probe(box, ["install", "claude"])).atEnd, ["read", "regain"]);
});

test("the sources of a hook work under literal state-dir-only flags", async (box) => {
  const flags = [`--allow-read=${box.state}`, `--allow-write=${box.state}`, "--allow-env"];
  for (const name of ["SessionStart", "UserPromptSubmit", "SessionEnd"]) {
    const options = { input: claudePayload(name, "s") };
    deepEqual(
      await runSource(box, [...flags, `${ROOT}/cli.ts`, "hook", "claude"], options),
      SILENT,
    );
  }
  equal(box.log, "");
  equal((await box.json(["log"])).length, 1);
});
