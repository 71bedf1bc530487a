// Installs the pinned agent clients, and runs tests/clients/*.e2e.js against them.
// Arguments go to `deno test`.
import { exists, listDir, readText } from "../../lib/system/files.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import { buildProgram, CLEAT } from "../support/program.js";
import { CLIENTS_DIR, NODE_DIR } from "./paths.js";

const pins = readText(`${ROOT}/tests/clients/pins.json`);
if (readText(`${CLIENTS_DIR}/installed`) !== pins) {
  console.log(`Installing the clients into ${CLIENTS_DIR}`);
  Deno.mkdirSync(CLIENTS_DIR, { recursive: true });
  Deno.writeTextFileSync(`${CLIENTS_DIR}/package.json`, pins);
  await check(["npm", "install", "--no-audit", "--no-fund"], { cwd: CLIENTS_DIR });
  // Both opencodes claim this name. The second is also there as `opencode2`.
  Deno.removeSync(`${CLIENTS_DIR}/node_modules/.bin/opencode`);
  Deno.symlinkSync("../opencode-ai/bin/opencode.exe", `${CLIENTS_DIR}/node_modules/.bin/opencode`);
  Deno.writeTextFileSync(`${CLIENTS_DIR}/installed`, pins);
}

const [major, minor] = (await exec(["node", "-p", "process.versions.node"])).stdout.split(".");
if ((major < 22 || (major === "22" && minor < 19)) && !exists(`${NODE_DIR}/bin/node`)) {
  if (!findProgram("micromamba")) throw new Error("Some clients need Node 22.19, or micromamba");
  console.log(`Installing Node 22 into ${NODE_DIR}`);
  await check(["micromamba", "create", "-qy", "-p", NODE_DIR, "-c", "conda-forge", "nodejs=22"]);
}

// Everything that needs the network happens before it is taken away.
buildProgram();
const files = listDir(
  `${ROOT}/tests/clients`,
  Deno.env.get("CLEAT_BENCH_ROUNDS") ? ".bench.js" : ".e2e.js",
).sort().map((name) => `tests/clients/${name}`);
await check([Deno.execPath(), "cache", ...files], { cwd: ROOT });

async function offlinePrefix() {
  for (const flags of findProgram("unshare") ? ["-n", "-rn"] : []) {
    const prefix = ["unshare", flags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
    if ((await exec([...prefix, "true"])).code === 0) return prefix;
  }
  console.warn("No network namespace is available: only their settings keep the clients offline.");
  return [];
}

const [program, ...args] = [
  ...await offlinePrefix(),
  Deno.execPath(),
  "test",
  "-A",
  "--parallel",
  ...Deno.args,
  ...files,
];
const tests = new Deno.Command(program, { args, cwd: ROOT, env: { CLEAT_BIN: CLEAT } }).spawn();
Deno.exit((await tests.status).code);
