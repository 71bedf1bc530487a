import { findProgram } from "../../lib/system/shell.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { check } from "../lib/task.ts";
import { payload } from "./hooks.ts";
import type { Case } from "./measure.ts";

// The least that a hook can do: parse the payload, take a lock, write a record and rename it.

const PYTHON = `import fcntl, json, os, sys, time
event = json.load(sys.stdin)
path = os.path.join(sys.argv[1], event["session_id"])
with open(path + ".lock", "w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    with open(path + ".tmp", "w") as file:
        json.dump({"cwd": event["cwd"], "at": time.time()}, file)
    os.replace(path + ".tmp", path + ".json")
`;

const BASH = `set -e
{ read -r id; read -r record; } < <(jq -rc '.session_id, {cwd, at: now}')
exec 9>"$1/$id.lock"
flock 9
printf '%s' "$record" >"$1/$id.tmp"
mv "$1/$id.tmp" "$1/$id.json"
`;

// Node has no kernel lock, so a folder stands in for one.
const NODE = `const fs = require("fs");
const event = JSON.parse(fs.readFileSync(0, "utf8"));
const path = process.argv[2] + "/" + event.session_id;
fs.mkdirSync(path + ".held");
fs.writeFileSync(path + ".tmp", JSON.stringify({ cwd: event.cwd, at: Date.now() }));
fs.renameSync(path + ".tmp", path + ".json");
fs.rmdirSync(path + ".held");
`;

const RIVALS = [
  {
    needs: ["python3"],
    file: "hook.py",
    source: PYTHON,
    locate: ["-c", "import sys; print(sys.executable)"],
  },
  { needs: ["bash", "jq", "flock"], file: "hook.sh", source: BASH },
  { needs: ["node"], file: "hook.cjs", source: NODE, locate: ["-p", "process.execPath"] },
];

export async function rivalCases(box: Sandbox): Promise<Case[]> {
  const cases: Case[] = [];
  for (const { needs, file, source, locate } of RIVALS) {
    // The system's own build first: a developer's may load many packages at start.
    const [program, ...rest] = needs.map((name) =>
      findProgram(`/usr/bin/${name}`) ?? findProgram(name)
    );
    if (!program || rest.includes(undefined)) {
      console.log(`Left out a minimal hook that needs ${needs.join(", ")}`);
      continue;
    }
    const version = async (path: string | undefined, i: number) =>
      `${needs[i]} ${(await check([path!, "--version"])).match(/\d+\.\d+/)}`;
    const name = `minimal hook: ${
      (await Array.fromAsync([program, ...rest].slice(0, 2), version)).join(", ")
    }`;
    // A version manager's shim would be timed in place of the program.
    const real = locate ? (await check([program, ...locate])).trim() : program;
    const command = [real, box.write(`${box.root}/${file}`, source), box.root];
    cases.push({
      name,
      next: () => ({ command, input: payload("UserPromptSubmit", "s"), options: box.options()! }),
    });
  }
  return cases;
}
